"""`joules report` on recordings that are written from the specification, in virtual time."""

import itertools
import random

import jrec
import pytest
from pytest import approx
from support import regions

MS = 10**6


def steady(watts, start_ms, end_ms, offset_uj=0):
    return [(ms * MS, offset_uj + watts * ms * 1000) for ms in range(start_ms, end_ms + 1, 10)]


def region(name, start_ms, end_ms, thread=1):
    return [(start_ms * MS, thread, jrec.BEGIN, name), (end_ms * MS, thread, jrec.END, name)]


def test_hosts_add_up_and_writers_on_one_host_count_once(joules):
    directory = joules.directory / "job.joules"
    writers = [("n1", 1000, 7000), ("n1", 2005, 4005), ("n1", 5003, 11003), ("n2", 90000, 100000)]
    for rank, (host, start_ms, end_ms) in enumerate(writers):
        # Through perf, each writer's counter has a zero of its own.
        readings = steady(100, start_ms, end_ms, offset_uj=rank * 10**12)
        events = jrec.events(region("solve", start_ms + 500, start_ms + 1500, thread=rank + 1))
        jrec.write(directory / f"{rank}.jrec", host, readings, events, exit_status=43 * (rank == 1))
    summary = joules.report(directory)
    assert [(c["host"], c["joules"]) for c in summary["channels"]] == [
        ("n1", approx(1000.3)),
        ("n2", approx(1000)),
    ]
    assert summary["total"]["joules"] == approx(2000.3)
    assert (summary["total"]["complete"], summary["exit_status"]) == (True, 43)
    assert regions(summary)["solve"]["calls"] == 4
    assert regions(summary)["solve"]["joules"] == approx(400)


def test_a_hole_between_writers_is_a_gap(joules):
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000))
    jrec.write(joules.directory / "r/1.jrec", "n1", steady(100, 5000, 6000))
    total = joules.report("r")["total"]
    assert (total["joules"], total["watts"], total["complete"]) == (approx(200), approx(100), False)
    assert total["high"] >= 500


def test_an_estimated_host_is_not_added_to_a_measured_one(joules):
    model = {"estimated": 1, "name": "cpu", "low_factor": 0.5, "high_factor": 2.0}
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000))
    jrec.write(joules.directory / "r/1.jrec", "n2", steady(7, 1000, 2000), **model)
    summary = joules.report("r")
    assert (summary["total"]["joules"], summary["total"]["complete"]) == (approx(100), False)
    assert "n2 has only an estimate" in summary["notes"][0]


def test_files_of_two_runs_are_refused(joules):
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000))
    jrec.write(joules.directory / "r/1.jrec", "n2", steady(100, 1000, 2000), run="other")
    assert "different runs" in joules("report", "r", status=1).stderr


def test_unknown_chunks_and_fields_are_skipped(joules):
    more = jrec.chunk(999, b"from a later release")
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000), more, colour="red")
    assert joules.report("r")["total"]["joules"] == approx(100)


def test_interpolation_and_its_bounds_by_hand(joules):
    # Updates each 100 ms bring 10, 20, 30, 40 and 10 J; the region covers 120 to 470 ms.
    energies = [0, 10, 30, 60, 100, 110]
    readings = [((1000 + 100 * i) * MS, energy * 10**6) for i, energy in enumerate(energies)]
    events = jrec.events(region("a", 1120, 1470))
    jrec.write(joules.directory / "r/0.jrec", "n1", readings, events, max_watts=500.0, period_ns=1)
    found = regions(joules.report("r"))["a"]
    assert found["joules"] == approx(0.8 * 20 + 30 + 40 + 0.7 * 10)
    assert found["low"] == approx((20 - 500 * 0.02) + 30 + 40 + 0, abs=1e-4)
    assert found["high"] == approx(20 + 30 + 40 + 10)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_hold_the_truth(joules, seed):
    """Two threads' regions under a random power, of which the counter shows a late value."""
    generator = random.Random(seed)
    period_ms, poll_ms = generator.choice([(1, 10), (20, 10), (100, 10), (100, 50), (100, 170)])
    watts = [power for _ in range(400) for power in [generator.choice([5, 90, 400])] * 13]
    truth_uj = [0, *itertools.accumulate(power * 1000 for power in watts)]
    readings = [
        (ms * MS, truth_uj[ms - (ms + seed) % period_ms]) for ms in range(200, 5200, poll_ms)
    ]
    events, inside = [], {name: set() for name in "abc"}
    for thread in 1, 2:
        edges = sorted(generator.sample(range(200, 5000), generator.choice([6, 60])))
        for start_ms, end_ms in zip(edges[::2], edges[1::2], strict=True):
            name = generator.choice("abc")
            events += region(name, start_ms, end_ms, thread)
            inside[name] |= set(range(start_ms, end_ms))
    channel = {"max_watts": 400.0, "period_ns": period_ms * MS}
    jrec.write(joules.directory / "r/0.jrec", "n1", readings, jrec.events(events), **channel)

    summary = joules.report("r")
    total = (truth_uj[readings[-1][0] // MS] - truth_uj[200]) / 1e6
    assert summary["total"]["low"] <= total <= summary["total"]["high"]
    assert summary["total"]["high"] - summary["total"]["low"] <= 400 * 2.3 * period_ms / 1000
    for name, found in regions(summary).items():
        truth = sum(watts[ms] for ms in inside[name]) / 1000
        assert found["seconds"] == approx(len(inside[name]) / 1000)
        assert found["low"] - 1e-6 <= truth <= found["high"] + 1e-6
        assert found["joules"] is None or found["low"] <= found["joules"] <= found["high"]


@pytest.mark.parametrize(
    "more",
    [
        jrec.chunk(jrec.SAMPLES, b"\x01\x01\x00"),  # goes back in time
        jrec.chunk(jrec.SAMPLES, b"\x01" + b"\xff" * 20),
        jrec.chunk(jrec.EVENTS, b"\x01\x01\x07"),  # a name that was never defined
        jrec.chunk(jrec.HEADER, b"\x7fshort"),
        jrec.record(jrec.SPAN, number=10**9, start_ns=1),
        jrec.record(jrec.CHANNEL, series=9, name="cpu9"),
    ],
)
def test_nonsense_with_a_good_checksum_is_refused(joules, more):
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000), more)
    assert "r/0.jrec is corrupt" in joules("report", "r", status=1).stderr


@pytest.mark.parametrize("declared_ms", [0, 1])
@pytest.mark.parametrize("age_ms", [5, 55, 95])
def test_bounds_hold_for_a_counter_that_is_slower_than_declared(joules, declared_ms, age_ms):
    """300 W, shown each 100 ms. The first value is `age_ms` old."""
    readings = [((1000 + ms) * MS, (ms + age_ms) // 100 * 30 * 10**6) for ms in range(0, 451, 10)]
    jrec.write(joules.directory / "r/0.jrec", "n1", readings, period_ns=declared_ms * MS)
    total = joules.report("r")["total"]
    assert 60 <= total["low"] <= 300 * 0.45 <= total["high"]


def test_one_component_through_two_back_ends_of_two_writers_counts_once(joules):
    jrec.write(joules.directory / "r/0.jrec", "n1", steady(100, 1000, 2000))
    cray = {"name": "cpu", "id": "cray/cpu", "sensor": "cray", "stands_for": "cpu"}
    jrec.write(joules.directory / "r/1.jrec", "n1", steady(100, 1000, 2000), **cray)
    assert joules.report("r")["total"]["joules"] == approx(100)


def test_a_whole_runs_work_is_not_set_against_a_part_of_its_energy(joules):
    path = joules.directory / "r/0.jrec"
    jrec.write(path, "n1", steady(100, 1000, 2000))
    assert joules.report("r", "--work", "1Gflop")["work"][0]["per_joule"] == approx(1e7)
    path.write_bytes(path.read_bytes() + jrec.record(jrec.CLOCK, monotonic_ns=2000 * MS, last=0))
    summary = joules.report("r", "--work", "1Gflop")
    assert summary["work"] == [] and any("--work is left out" in n for n in summary["notes"])
    assert "not whole" in joules("report", "r", "--price", "1").stdout


def test_a_long_recording_is_read_ahead_with_the_same_result(joules):
    """Two channels that are read at different times, in more batches than start a thread."""
    generator = random.Random(3)
    steps = [[generator.randrange(50_000, 250_000) for _ in range(60_000)] for _ in range(2)]
    cpu, dram = (
        [((1000 + ms) * MS + shift, n) for ms, n in enumerate([0, *itertools.accumulate(counts)])]
        for counts, shift in zip(steps, (0, -MS // 2), strict=True)
    )
    facts = {"component": "dram", "count_joules": 1e-6, "max_watts": 2000.0, "period_ns": MS}
    more = jrec.record(jrec.CHANNEL, 1, name="dram0", id="dram", sensor="rapl", **facts)
    more += b"".join(jrec.samples(1, dram[i : i + 700], MS) for i in range(0, len(dram), 700))
    starts = range(100, 59_000, 500)
    visits = [region("solve", 1000 + ms, 1200 + ms, thread=ms) for ms in starts]
    more += jrec.events(list(itertools.chain(*visits)))
    jrec.write(joules.directory / "long.joules/0.jrec", "n1", cpu, more)
    summary = joules.report("long.joules")
    assert summary["channels"][0]["joules"] == approx(sum(steps[0]) * 1e-6, rel=1e-9)
    inside = [
        sum(sum(steps[0][ms : ms + 200]) for ms in starts),
        sum(sum(steps[1][ms : ms + 200]) + sum(steps[1][ms + 1 : ms + 201]) for ms in starts) / 2,
    ]
    shares = regions(summary)["solve"]["channels"]
    assert [share["joules"] for share in shares] == approx([uj * 1e-6 for uj in inside], rel=1e-9)
