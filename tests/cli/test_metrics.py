"""Counters, levels and the graph in the summary, from recordings in virtual time."""

import csv
import io
import itertools
import random
import statistics

import jrec
import pytest
from pytest import approx
from support import regions

MS = 10**6
START = 1000


def counting(per_ms, start_ms=START):
    return [((start_ms + i) * MS, n) for i, n in enumerate([0, *itertools.accumulate(per_ms)])]


def power(watts, start_ms=START):
    return counting([round(1000 * w) for w in watts], start_ms)


def level(values):
    return [((START + i) * MS, value) for i, value in enumerate([values[0], *values])]


def region(name, start_ms, end_ms):
    return [
        (round((START + start_ms) * MS), 1, jrec.BEGIN, name),
        (round((START + end_ms) * MS), 1, jrec.END, name),
    ]


def record(joules, watts, more=b"", **channel):
    jrec.write(joules.directory / "a.joules/0.jrec", "n1", power(watts), more, **channel)
    return joules.directory / "a.joules"


def metrics(owner):
    return {metric["name"]: metric for metric in owner["metrics"]}


def values(owner):
    return {metric["name"]: metric["value"] for metric in owner["metrics"]}


@pytest.fixture
def phases(joules):
    """A second of hard work and a second of waiting, with a brief region in each."""
    more = (
        jrec.metric(0, "cycles", counting([3000] * 1000 + [0] * 1000), counted=True)
        + jrec.metric(1, "cpu0.clock", level([2000] * 1000 + [3000] * 1000), scale=1e6, unit="Hz")
        + jrec.metric(2, "gpu0.throttle.thermal", level([0] * 2000))
        + jrec.events(
            region("work", 100, 600)
            + region("brief", 700.2, 700.4)
            + region("both", 900, 1300)
            + region("nap", 1500.2, 1500.4)
        )
    )
    return record(joules, [200] * 1000 + [50] * 1000, more)


def test_regions_get_their_counts_and_mean_levels(joules, phases):
    summary = joules.report(phases)
    assert values(summary) == approx(
        {"cycles": 3e6, "cpu0.clock": 2.5e9, "gpu0.throttle.thermal": 0}
    )
    clock = metrics(summary)["cpu0.clock"]
    assert (clock["min"], clock["max"], clock["unit"], clock["counted"]) == (2e9, 3e9, "Hz", False)
    found = {name: values(entry) for name, entry in regions(summary).items()}
    assert (found["work"]["cycles"], found["work"]["cpu0.clock"]) == approx((1.5e6, 2e9))
    assert (found["both"]["cycles"], found["both"]["cpu0.clock"]) == approx((3e5, 2.75e9))
    assert (found["brief"]["cycles"], found["brief"]["cpu0.clock"]) == (None, None)
    assert found["nap"]["cycles"] == 0


def test_the_text_and_the_csv_say_the_same(joules, phases):
    lines = [line.split() for line in joules("report", phases).stdout.splitlines()]
    assert ["+1.00", "strong"] in [line[-2:] for line in lines if line[:1] == ["cycles"]]
    assert ["cpu0.clock", "2500", "MHz", "2000", "MHz", "3000", "MHz", "-1.00", "strong"] in lines
    assert ["both", "300000"] in lines
    assert not any("gpu0.throttle.thermal" in line for line in lines)
    rows = csv.DictReader(io.StringIO(joules("report", "-f", "csv", phases).stdout))
    table = {(row["kind"], row["name"], row["metric"]): row["value"] for row in rows}
    assert float(table["count", "work", "cycles"]) == approx(1.5e6)
    assert float(table["level", "total", "cpu0.clock"]) == approx(2.5e9)
    assert float(table["correlation", "total", "cpu0.clock"]) == approx(-1, abs=1e-3)
    assert table["count", "brief", "cycles"] == ""


def test_correlation_is_pearsons(joules):
    generator = random.Random(5)
    watts = [generator.uniform(50, 250) for _ in range(100)]
    series = {
        "follows": [round(10 * w + generator.gauss(0, 500)) + 2000 for w in watts],
        "opposes": [round(5000 - 10 * w + generator.gauss(0, 200)) for w in watts],
        "apart": [generator.randrange(1000) for _ in watts],
    }

    def held(items):
        return [item for item in items for _ in range(100)]

    more = b"".join(
        jrec.metric(number, name, counting(held(counts)), counted=True)
        for number, (name, counts) in enumerate([*series.items(), ("steady", [7] * 100)])
    )
    found = metrics(joules.report(record(joules, held(watts), more)))
    for name, counts in series.items():
        assert found[name]["correlation"] == approx(statistics.correlation(watts, counts), abs=0.01)
        assert 0.004 <= found[name]["correlation_seconds"] < 0.006
    assert found["steady"]["correlation"] is None


@pytest.mark.parametrize(
    ("length", "channel", "reason"),
    [
        (8, {}, "too few readings"),
        (500, {"estimated": 1, "low_factor": 0.3, "high_factor": 3.0}, "power is only estimated"),
    ],
)
def test_a_correlation_that_would_mislead_is_withheld(joules, length, channel, reason):
    watts = [50 + i % 100 for i in range(length)]
    path = record(joules, watts, jrec.metric(0, "cycles", counting(watts), counted=True), **channel)
    assert metrics(joules.report(path))["cycles"]["correlation"] is None
    assert reason in joules("report", path).stdout


def test_a_counter_that_takes_turns_is_scaled_where_it_waited(joules):
    """It counts in one millisecond of four, and its rate changes halfway."""
    readings, count, running = [(START * MS, 0, 0, 0)], 0, 0
    for ms in range(1, 803):
        if ms % 4 == 0:
            count, running = count + (100 if ms <= 400 else 900), running + MS
        readings.append(((START + ms) * MS, count, ms * MS, running))
    never = [(time_ns, 0, enabled, 0) for time_ns, _, enabled, _ in readings]
    more = (
        jrec.metric(0, "misses", readings, counted=True)
        + jrec.metric(1, "never", never, counted=True)
        + jrec.events(region("slow", 0, 400) + region("fast", 400, 800))
    )
    summary = joules.report(record(joules, [100] * 802, more))
    misses = metrics(summary)["misses"]
    assert (misses["value"], misses["running"]) == approx((400 * 100 + 402 * 900, 0.25), rel=0.01)
    assert "scaled" in misses["notes"][0]
    assert values(regions(summary)["slow"]) == {"misses": approx(400 * 100), "never": None}
    assert values(regions(summary)["fast"])["misses"] == approx(400 * 900)
    assert values(summary)["never"] is None


def test_a_failed_read_is_no_zero(joules):
    counts = [(t, None if 100 < i < 200 else n) for i, (t, n) in enumerate(counting([10] * 300))]
    more = (
        jrec.metric(0, "faults", counts, counted=True)
        + jrec.metric(1, "gpu0.temperature", level([60] * 100 + [None] * 100 + [80] * 100))
        + jrec.events(region("blind", 120, 180))
    )
    summary = joules.report(record(joules, [100] * 300, more))
    assert values(summary) == approx({"faults": 3000, "gpu0.temperature": 70})
    assert metrics(summary)["gpu0.temperature"]["notes"] == ["0.1 s went unobserved"]
    assert values(regions(summary)["blind"]) == {"faults": None, "gpu0.temperature": None}


def test_writers_counts_add_up_and_their_levels_do_not(joules):
    for rank, (start_ms, length) in enumerate([(START, 1000), (START + 600, 300)]):
        more = jrec.metric(0, "cycles", counting([5] * length, start_ms), counted=True)
        more += jrec.metric(1, "cpu0.temperature", level([55] * 1000))
        more += jrec.events(region("early", 100, 200) + region("late", 700, 800)) * (rank == 0)
        path = joules.directory / f"a.joules/{rank}.jrec"
        jrec.write(path, "n1", power([100] * length, start_ms), more)
    summary = joules.report(path.parent)
    assert [(m["name"], m["value"]) for m in summary["metrics"]] == [
        ("cycles", 6500),
        ("cpu0.temperature", approx(55)),
    ]
    assert values(regions(summary)["early"]) == approx({"cycles": 500, "cpu0.temperature": 55})
    assert values(regions(summary)["late"])["cycles"] == approx(1000)


def graph(joules, path, locale):
    text = joules("report", path, env={"LC_ALL": locale}).stdout.replace("│", "|")
    return [line.split("|") for line in text.splitlines() if "|" in line]


@pytest.mark.parametrize(("locale", "full"), [("C.UTF-8", "█"), ("C", "#")])
def test_the_graph_has_the_shape_of_the_power(joules, phases, locale, full):
    assert [(label.split(), row) for label, row in graph(joules, phases, locale)] == [
        (["200.0", "W"], full * 30),
        ([], full * 30),
        ([], full * 30),
        (["0", "W"], full * 60),
    ]


def test_the_graph_shows_a_gap_as_one(joules):
    path = joules.directory / "a.joules/0.jrec"
    jrec.write(path, "n1", power([100] * 2000))
    jrec.write(path.with_name("1.jrec"), "n1", power([100] * 3000, START + 3000))
    assert graph(joules, path.parent, "C")[-1][1] == "#" * 20 + "?" * 10 + "#" * 30


def test_a_few_readings_make_no_graph(joules):
    assert graph(joules, record(joules, [100] * 3), "C") == []


def test_a_burst_in_a_shared_reading_is_no_definite_count(joules):
    """All the faults come in one millisecond. One region has a tenth of it, and one ends in it."""
    faults = jrec.metric(0, "faults", counting([0] * 100 + [10000] + [0] * 99), counted=True)
    events = jrec.events(region("long", 10, 100.5) + region("short", 100.9, 101.4))
    path = record(joules, [100] * 200, faults + events)
    found = {name: entry["metrics"][0] for name, entry in regions(joules.report(path)).items()}
    assert [found["short"][key] for key in ("value", "low", "high")] == [None, 0, 10000]
    assert [found["long"][key] for key in ("value", "low", "high")] == [5000, 0, 10000]
    assert "~5000" in joules("report", path).stdout


def test_a_host_without_a_counter_is_told(joules):
    events = jrec.events(region("solve", 100, 200))
    cycles = jrec.metric(0, "cycles", counting([5] * 500), counted=True)
    jrec.write(joules.directory / "a.joules/0.jrec", "n1", power([100] * 500), cycles + events)
    jrec.write(joules.directory / "a.joules/1.jrec", "n2", power([100] * 1000), events)
    summary = joules.report("a.joules")
    assert metrics(summary)["cycles"]["per_second"] == approx(5000)
    assert "cycles was counted on 1 of the 2 hosts" in summary["notes"][0]
