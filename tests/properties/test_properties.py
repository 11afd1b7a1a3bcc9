"""What must hold for any recording. Each seed draws a load, a sensor, its faults and regions."""

import bisect
import csv
import io
import itertools
import json
import random
import subprocess

import jrec
import pytest
from jobs import written
from pytest import approx
from support import JOULES, PROGRAMS, regions

pytestmark = pytest.mark.patient

MS = 10**6
START = 1000 * MS
SEEDS = range(40)


class Scene:
    """Power that changes in steps, a counter that publishes it late, and polls that come late."""

    def __init__(self, directory, seed, faults=False):
        dice = self.dice = random.Random(seed)
        self.period = dice.choice([1, 20, 100]) * MS
        self.poll = dice.choice([2, 10, 37, 100]) * MS
        self.edges = [0, *sorted(dice.randrange(START, 6 * START) for _ in range(30))]
        self.watts = [dice.uniform(5, 400) for _ in self.edges]
        self.range_uj = dice.choice([2**32, 262143999938])
        self.readings = list(self.read())
        self.end = self.readings[-1][0]
        for _ in range(dice.randint(1, 4) if faults else 0):
            self.spoil()
        inner = sorted(dice.sample(range(START + 1, self.end), dice.randint(1, 12)))
        self.cuts = [START, *inner, self.end]
        self.parts = {f"part {i}": span for i, span in enumerate(itertools.pairwise(self.cuts))}
        events = []
        for name, (start, end) in self.parts.items():
            events += [(start, 1, jrec.BEGIN, name), (end, 1, jrec.END, name)]
        facts = {"period_ns": self.period, "count_range": self.range_uj, "max_watts": 500.0}
        jrec.write(directory / "r/n1.jrec", "n1", self.readings, jrec.events(events), **facts)

    def joules(self, start, end):
        first = bisect.bisect_right(self.edges, start) - 1
        times = [start, *(edge for edge in self.edges if start < edge < end), end]
        spans = enumerate(itertools.pairwise(times), first)
        return sum(self.watts[i] * (b - a) / 1e9 for i, (a, b) in spans)

    def read(self):
        phase = self.dice.randrange(self.period)
        offset_uj = self.range_uj - self.dice.randrange(10**9)
        time = START
        while time < 6 * START:
            shown = time - (time - phase) % self.period
            yield time, (offset_uj + round(self.joules(0, shown) * 1e6)) % self.range_uj
            time += self.poll + round(self.dice.expovariate(10) * self.poll)

    def spoil(self):
        first = self.dice.randrange(2, len(self.readings) - 1)
        last = min(first + self.dice.randrange(1, 2000 * MS // self.poll), len(self.readings) - 1)
        count = self.readings[first][1]
        fault = self.dice.choice(["silence", "stuck", "reset", "spike"])
        if fault == "silence":
            del self.readings[first:last]
        elif fault == "stuck":
            self.readings[first:last] = [(time, count) for time, _ in self.readings[first:last]]
        elif fault == "reset":
            rest = self.readings[first:]
            self.readings[first:] = [(time, (old - count) % self.range_uj) for time, old in rest]
        else:
            self.readings[first] = self.readings[first][0], self.dice.randrange(self.range_uj)


def samples(joules, *options):
    rows = csv.DictReader(io.StringIO(joules("export", "r", *options).stdout))
    return [row for row in rows if row["kind"] == "power"]


@pytest.mark.parametrize("seed", SEEDS)
def test_energy_is_never_negative(joules, tmp_path, seed):
    Scene(tmp_path, seed, faults=True)
    summary = joules.report("r")
    for figure in summary["total"], *summary["channels"], *summary["regions"]:
        known = [figure[key] for key in ("low", "joules", "high") if figure[key] is not None]
        assert len(known) >= 2 and known[0] >= 0
        assert known == approx(sorted(known))
    assert min(float(row["joules"]) for row in samples(joules)) >= 0


@pytest.mark.parametrize("seed", SEEDS)
def test_adjacent_intervals_add_up(joules, tmp_path, seed):
    scene = Scene(tmp_path, seed, faults=seed % 2)
    summary = joules.report("r")
    total = summary["total"]["joules"]
    known = sum(region["joules"] or 0 for region in summary["regions"])
    unresolved = [region for region in summary["regions"] if region["joules"] is None]
    assert -1e-6 <= total - known <= sum(region["high"] for region in unresolved) + 1e-6
    for options in [], ["-i", f"{scene.dice.randint(1, 1500)}ms"]:
        rows = samples(joules, *options)
        assert sum(float(row["joules"]) for row in rows) == approx(total)
        for earlier, later in itertools.pairwise(rows):
            assert float(earlier["end_seconds"]) <= float(later["start_seconds"])


@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_contain_the_truth(joules, tmp_path, seed):
    scene = Scene(tmp_path, seed)
    summary = joules.report("r")
    assert summary["total"]["complete"]
    figures = regions(summary) | {"total": summary["total"]}
    for name, span in (scene.parts | {"total": (START, scene.end)}).items():
        assert figures[name]["interval"] == "bounds"
        assert figures[name]["low"] - 1e-5 <= scene.joules(*span) <= figures[name]["high"] + 1e-5


@pytest.mark.parametrize("seed", SEEDS)
def test_export_and_then_import_keeps_the_energy(joules, tmp_path, seed):
    """A PMT dump is the export that can be imported."""
    scene = Scene(tmp_path, seed)
    options = ["-i", f"{scene.dice.randint(1, 400)}ms"] if seed % 2 else []
    joules("export", "r", "-o", "r.pmt", *options)
    total = joules.report("r")["total"]["joules"]
    assert joules.report("r.pmt")["total"]["joules"] == approx(total, rel=1e-4)


def one_writer(directory):
    readings = [(START + 100 * MS * i, 10**7 * i) for i in range(6)]
    events = jrec.events([(START, 1, jrec.BEGIN, "a"), (START + 400 * MS, 1, jrec.END, "a")])
    begun = jrec.record(jrec.SPAN, number=1, start_ns=START)
    flushed = jrec.record(jrec.CLOCK, monotonic_ns=START + 500 * MS)
    jrec.write(directory / "n1.jrec", "n1", readings, events + begun + flushed)


def two_ranks(directory):
    first = written.opening("n1", 0, ranks=2) + written.counts(100, 0, 0.3) + written.clock(0.3)
    second = written.opening("n1", 1, channels=(), ranks=2) + written.closing(0, 0.4, alone=0)
    last = written.counts(100, 0.4, 0.5) + written.closing(0, 0.5)
    written.save(directory, "n1", *map(written.turn, [0, 1, 0], [first, second, last]))


@pytest.mark.parametrize("write", [one_writer, two_ranks])
def test_a_recording_cut_at_any_byte_opens_or_is_refused(joules, tmp_path, write):
    """Both hold 50 J."""
    write(tmp_path)
    content = (tmp_path / "n1.jrec").read_bytes()
    assert joules.report("n1.jrec")["total"]["joules"] == approx(50)
    opened, cuts = 0, [tmp_path / f"{size}.jrec" for size in range(len(content))]
    for size, cut in enumerate(cuts):
        cut.write_bytes(content[:size])
        command = [JOULES, "report", "--json", cut]
        result = subprocess.run(command, env=joules.environment, capture_output=True, text=True)
        if result.returncode == 0:
            total = json.loads(result.stdout)["total"]
            assert not total["complete"] and total["joules"] <= 50.001
            opened += 1
        else:
            assert result.returncode == 1 and cut.name in result.stderr and not result.stdout
    assert 0 < opened < len(content)
    # That goes on to the other formats.
    joules.execute(PROGRAMS / "fuzz/fuzz_recording", *cuts[::7])
