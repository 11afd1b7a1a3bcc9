"""Recordings of known power and known stacks, written from the specification."""

import csv
import io
import itertools
import json
import random
import re
import sys

import jrec
import pytest
import stack_chunks as chunks
from jrec import signed, unsigned
from pytest import approx
from stack_chunks import MS, START, folded, running, sampled, write
from support import by_name, notes

WATTS = [300] * 400 + [100] * 600 + [20] * 200
SAMPLES = [
    *running("main solve hot", 0, 300),
    *running("main check hot", 300, 400),
    *running("main solve solve solve cool", 400, 1000),
]


@pytest.fixture
def solver(joules):
    write(joules.directory, WATTS, sampled(SAMPLES))


def functions(joules):
    return by_name(joules.report("r")["functions"])


def fold(joules):
    return folded(joules("report", "r", "-f", "folded").stdout)


def in_turn(frames):
    """Each for 100 ms."""
    return [s for i, frame in enumerate(frames) for s in running([frame], 100 * i, 100 * i + 100)]


def test_own_and_inclusive_energy(joules, solver):
    summary = joules.report("r")
    found = by_name(summary["functions"])
    assert list(found) == ["hot", "cool", "main", "solve", "check"]
    own = {name: entry["self_joules"] for name, entry in found.items()}
    assert own == approx({"hot": 120, "cool": 60, "main": 0, "solve": 0, "check": 0})
    inclusive = {name: entry["inclusive_joules"] for name, entry in found.items()}
    assert inclusive == approx({"hot": 120, "cool": 60, "main": 180, "solve": 150, "check": 30})
    hot = found["hot"]
    assert (hot["samples"], hot["seconds"], hot["watts"]) == approx((400, 0.4, 300))
    assert (hot["method"], hot["module"], hot["file"]) == ("interpolated", "/bin/solver", None)
    assert hot["low"] <= 120 <= hot["high"]
    assert found["main"]["method"] is None
    assert summary["profiler"]["functions_joules"] == approx(180)
    assert summary["profiler"]["unattributed_joules"] == approx(4)
    assert summary["regions"] == []
    assert summary["notes"] == []


def test_edges_lie_midway_and_a_silent_thread_is_in_no_function(joules):
    period_ns = 100 * MS
    at_ms = [(20, "a"), (160, "b"), (260, "b"), (420, "b"), (520, "c"), (660, "c")]
    samples = [(START + ms * MS, 1, [name]) for ms, name in at_ms]
    watts = [1000 + ms for ms in range(700)]
    write(joules.directory, watts, sampled(samples, period_ns=period_ns))
    expected = {"a": watts[:90], "b": watts[90:310] + watts[370:470], "c": watts[470:]}
    own = {name: entry["self_joules"] for name, entry in functions(joules).items()}
    assert own == approx({name: sum(steps) / 1000 for name, steps in expected.items()})


def test_threads_share_the_energy(joules):
    samples = running("a", 0, 1000) + running("b", 500, 1000, thread=2)
    write(joules.directory, [100] * 1000, sampled(samples))
    found = functions(joules)
    assert found["a"]["self_joules"] + found["b"]["self_joules"] == approx(100)
    assert (found["a"]["seconds"], found["b"]["seconds"]) == approx((1, 0.5))


def test_hosts_and_ranks_merge_by_function(joules):
    write(joules.directory, [100] * 500, sampled(running("main a", 0, 500)), host="n1")
    early, late = running("main b", 0, 200), running("main a", 200, 500, thread=2)[::2]
    late = [(time_ns + MS // 2, thread, frames) for time_ns, thread, frames in late]
    write(joules.directory, [200] * 500, sampled(early), host="n2", name="rank1")
    write(joules.directory, [200] * 500, sampled(late, period_ns=2 * MS), host="n2", name="rank2")
    write(joules.directory, [10] * 500, b"", host="n3")
    assert fold(joules) == approx({"main;a": 110e6, "main;b": 40e6, "[unattributed]": 5e6})
    assert functions(joules)["a"]["seconds"] == approx(0.8)
    assert "sampled by 3 of the 4 writers" in notes(joules.report("r"))


def test_idle_and_repeats(joules):
    samples = running("a", 200, 500) + running("stray", 500, 600) + running("a", 600, 900)
    counts = [sum(([20] * 200 + [120] * 700)[:ms]) * 1000 for ms in range(901)]
    spans = [(0, 200), (200, 500), (600, 900)]
    (joules.directory / "r").mkdir()
    (joules.directory / "r/a.jrec").write_bytes(
        jrec.FILE_HEAD
        + jrec.record(jrec.HEADER, host="n1", run="job", repeated=1)
        + jrec.record(
            jrec.CHANNEL,
            name="cpu0",
            component="cpu",
            count_joules=1e-6,
            period_ns=MS,
            max_watts=2000.0,
        )
        + jrec.samples(0, [(START + ms * MS, count) for ms, count in enumerate(counts)], MS)
        + sampled(samples)
        + b"".join(
            jrec.record(jrec.SPAN, number=i, start_ns=START + a * MS, end_ns=START + b * MS)
            for i, (a, b) in enumerate(spans)
        )
        + jrec.record(jrec.CLOCK, monotonic_ns=START + 900 * MS, last=1)
    )
    assert list(functions(joules)) == ["a"]
    assert functions(joules)["a"]["seconds"] == approx(0.3)
    assert fold(joules) == approx({"a": 30e6, "[idle]": 6e6})


def write_under_a_slow_counter(joules, names, watts):
    """One of `names` runs in each millisecond, and the counter moves in each 20th."""
    counts = list(itertools.accumulate((1000 * watts[name] for name in names), initial=0))
    readings = [(START + ms * MS, counts[ms]) for ms in range(0, len(counts), 20)]
    samples = [s for ms, name in enumerate(names) for s in running(["main", name], ms, ms + 1)]
    jrec.write(joules.directory / "r/a.jrec", "n1", readings, sampled(samples), period_ns=20 * MS)


def test_short_functions_are_regressed(joules):
    chance = random.Random(1)
    names = [name for _ in range(1500) for name in "ab" for _ in range(chance.randint(2, 9))]
    names = names[: len(names) // 20 * 20]
    write_under_a_slow_counter(joules, names, {"a": 300, "b": 100})
    found = functions(joules)
    assert (found["a"]["method"], found["b"]["method"]) == ("regressed", "regressed")
    assert (found["a"]["watts"], found["b"]["watts"]) == approx((300, 100), rel=0.15)
    assert re.search(r"\n  a .* regressed\n", joules("report", "r").stdout)


def test_functions_that_cannot_be_told_apart_are_labelled(joules):
    write_under_a_slow_counter(joules, "aabbb" * 400, {"a": 300, "b": 100})
    entry = functions(joules)["a"]
    assert (entry["method"], entry["watts"], entry["low"]) == ("time", approx(180), None)
    assert entry["reason"]
    assert re.search(r"\n  a .* by time\n", joules("report", "r").stdout)
    assert fold(joules) == approx({"main;a [by time]": 144e6, "main;b [by time]": 216e6})
    assert ",time," in joules("report", "r", "-f", "csv").stdout


def test_more_functions_than_there_are_regions(joules):
    names = [f"f{number}" for number in range(17000)]
    write_under_a_slow_counter(joules, names, dict.fromkeys(names, 100))
    own = [entry["self_joules"] for entry in joules.report("r")["functions"] if entry["samples"]]
    assert own == approx([0.1] * 17000)


def test_regions_and_functions_do_not_mix(joules):
    region = [(START, 1, jrec.BEGIN, "phase"), (START + 400 * MS, 1, jrec.END, "phase")]
    write(joules.directory, WATTS, sampled(SAMPLES) + jrec.events(region))
    summary = joules.report("r")
    assert [(entry["name"], entry["joules"]) for entry in summary["regions"]] == [
        ("phase", approx(120))
    ]
    assert summary["profiler"]["functions_joules"] == approx(180)


def test_namesakes_stay_apart(joules):
    places = [("/x", 16, "a.c"), ("/x", 32, "b.c"), ("/y", 48, "c.c"), ("/y", 64, "c.c")]
    samples = in_turn(("f", *place) for place in places)
    write(joules.directory, [ms // 100 + 1 for ms in range(400)], sampled(samples))
    expected = {"f (a.c)": 1e5, "f (b.c)": 2e5, "f (/y+0x30)": 3e5, "f (/y+0x40)": 4e5}
    assert fold(joules) == approx(expected)


def test_folded_stacks(joules, solver):
    joules("report", "r", "-o", "out.folded")
    assert folded((joules.directory / "out.folded").read_text()) == {
        "main;solve;hot": 90_000_000,
        "main;check;hot": 30_000_000,
        "main;solve;solve;solve;cool": 60_000_000,
        "[unattributed]": 4_000_000,
    }


def test_names_cannot_break_a_format(joules):
    names = ["a;b\nc 1", "=\x1b[2J,größe", "case 2"]
    write(joules.directory, [10] * 100, sampled(running(names, 0, 100)))
    assert fold(joules) == {"a\\x3bb\\x0ac 1;=\\x1b[2J,größe;case 2_": 1_000_000}
    assert set(functions(joules)) == set(names)
    write(joules.directory, [10] * 100, sampled(running(names[:2], 0, 100)))
    assert "\x1b" not in joules("report", "r").stdout


def test_text(joules, solver):
    text = joules("report", "r").stdout
    assert re.search(r"\n  hot +0.4000 +120.0 +[\d.]+ +[\d.]+ +300.0 +120.0\n  cool ", text)
    assert re.search(r"\(unattributed\) +4.000\n", text)
    assert "1000 samples at 1000 Hz" in text


def test_text_sums_up_the_rest(joules):
    samples = in_turn(f"f{i}" + "é" * 99 for i in range(20))
    write(joules.directory, [10] * 2000, sampled(samples))
    assert re.search(r"\(5 more, which --json lists\) +5.000\n", joules("report", "r").stdout)


def test_csv(joules, solver):
    rows = list(csv.DictReader(io.StringIO(joules("report", "r", "-f", "csv").stdout)))
    found = {(row["kind"], row["name"]): float(row["joules"] or "nan") for row in rows}
    assert found["function", "hot"] == approx(120)
    assert found["function_inclusive", "solve"] == approx(150)
    parts = [
        joules for (kind, _), joules in found.items() if re.fullmatch("function(_un.*)?", kind)
    ]
    assert sum(parts) == approx(found["total", "total"])


def test_python(joules, solver, borrow):
    script = "import joules, json; print(json.dumps(joules.load('r').functions))"
    env = borrow("python/python_runner.py").environment()
    rows = by_name(json.loads(joules.execute(sys.executable, "-c", script, env=env).stdout))
    assert (rows["hot"]["self_joules"], rows["hot"]["source"]) == (approx(120), "measured")


def test_an_estimate_is_labelled_everywhere(joules):
    model = {"estimated": 1, "low_factor": 0.5, "high_factor": 2.0, "sensor": "estimate"}
    write(joules.directory, WATTS, sampled(SAMPLES), **model)
    assert joules.report("r")["profiler"]["source"] == "estimated"
    assert re.search(r"function .* inclusive +\(estimated\)\n", joules("report", "r").stdout)
    assert all(stack.startswith("[estimated];") for stack in fold(joules))
    rows = csv.DictReader(io.StringIO(joules("report", "r", "-f", "csv").stdout))
    assert {row["source"] for row in rows if row["kind"].startswith("function")} == {"estimated"}


@pytest.mark.parametrize(
    ("tally", "words"),
    [
        ({"lost": 7}, "7 samples were lost, beside 1000"),
        ({"throttles": 3}, "throttled sampling 3 times"),
        ({"user_ns": 1000 * MS, "system_ns": 250 * MS}, "20% of the command's CPU time"),
        ({"user_ns": 3000 * MS}, "samples cover only 1 s of 3 s"),
    ],
)
def test_what_was_missed_is_said(joules, tally, words):
    write(joules.directory, WATTS, sampled(SAMPLES, **tally))
    assert words in notes(joules.report("r"))
    assert words in joules("report", "r", "-f", "folded").stderr


@pytest.mark.parametrize(
    ("more", "words"), [(b"", "sampled by joules run --profile"), (sampled([]), "none was sampled")]
)
def test_nothing_to_fold(joules, more, words):
    write(joules.directory, WATTS, more)
    assert words in joules("report", "r", "-o", "x.folded", status=1).stderr
    assert not (joules.directory / "x.folded").exists()


def defined(*entries):
    return jrec.chunk(chunks.FRAMES, b"".join(entries))


def one_sample(time_ns, stack):
    return jrec.chunk(chunks.STACKS, unsigned(time_ns) + signed(1) + signed(1) + unsigned(stack))


ONE_STACK = defined(chunks.function("f"), chunks.stack(0, 1))
MALFORMED = {
    "no such function": defined(chunks.stack(0, 1)),
    "its own caller": defined(chunks.function("f"), chunks.stack(1, 1)),
    "too deep": defined(chunks.function("f"), *(chunks.stack(i, 1) for i in range(129))),
    "no name": defined(chunks.function("")),
    "a torn definition": defined(chunks.function("f")[:-3]),
    "an unknown code": defined(unsigned(99)),
    "the source of nothing": defined(unsigned(chunks.SOURCE) + unsigned(1) + b"\0\0"),
    "no period": chunks.tally(period_ns=0),
    "stack 0": ONE_STACK + one_sample(START, 0),
    "no such stack": ONE_STACK + one_sample(START, 2),
    "time goes back": ONE_STACK + one_sample(START + MS, 1) + one_sample(START, 1),
    "the end of time": ONE_STACK + one_sample(2**63, 1),
    "a torn sample": ONE_STACK + jrec.chunk(chunks.STACKS, unsigned(START)),
}


@pytest.mark.parametrize("case", MALFORMED)
def test_a_chunk_that_makes_no_sense(joules, case):
    write(joules.directory, [10] * 10, chunks.tally() + MALFORMED[case])
    error = joules("report", "r", status=1).stderr
    assert re.search(r"n1.jrec is corrupt: the chunk that ends at byte \d+ makes no sense", error)
