"""Threads share one sensor: the energy during a region is not the energy charged to it."""

import csv
import io
import re

import pytest
from pytest import approx
from scenes import HOT_AND_COLD, IDLE, Program, Sensor, Step, record
from support import regions

pytestmark = pytest.mark.patient

FAST = Sensor(name="cpu0", period=0.001, poll=0.001, lag=0.0002, late=0.00005, noise=0.5)


def threads(seed, start=0.0, pause=0.002):
    """Four threads, each of which adds 20 W in one region and 5 W in the other."""
    program = Program(8, seed)
    steps = [Step("hot", 0.002, 20), Step("cold", 0.005, 5), Step(None, pause, 0)]
    for thread in range(4):
        program.loop(steps, jitter=0.4, thread=1 + thread, start=start)
    return program


def check_sum(summary):
    charges = summary["charges"]
    outermost = [region for region in summary["regions"] if len(region["path"]) == 1]
    assert charges["regions_joules"] == approx(sum(r["charged_joules"] or 0 for r in outermost))
    parts = (charges[f"{part}_joules"] or 0 for part in ("regions", "idle", "unattributed"))
    assert sum(parts) == approx(summary["total"]["joules"])


def test_above_idle_each_region_is_charged_what_its_threads_added(joules):
    program = threads(1, start=1)
    summary = joules.report(record(joules.directory / "r", program, FAST, idle=1))
    for path, region in regions(summary).items():
        assert region["joules"] == approx(program.during(path), rel=0.01)
        assert region["charged_by"] == "regression"
        assert region["charged_joules"] == approx(program.added(path), rel=0.02)
    assert summary["charges"]["idle_joules"] == approx(7 * IDLE, rel=0.005)
    assert abs(summary["charges"]["unattributed_joules"]) < 0.005 * summary["total"]["joules"]
    check_sum(summary)


def test_with_no_idle_power_the_threads_share_that_too(joules):
    program = threads(2)
    summary = joules.report(record(joules.directory / "r", program, FAST))
    found = regions(summary)
    assert summary["charges"]["idle_joules"] is None
    assert found["hot"]["joules"] + found["cold"]["joules"] > 1.5 * summary["total"]["joules"]
    for path, share in ("hot", 2 / 7), ("cold", 5 / 7):
        expected = program.added(path) + share * 8 * IDLE
        assert found[path]["charged_joules"] == approx(expected, rel=0.03)
    check_sum(summary)


def test_threads_that_never_rest_under_polls_that_miss_updates(joules):
    """With this seed, the polls come just as the sensor updates."""
    program = Program(8, 3)
    for thread in range(4):
        steps = [Step("hot", 0.002, 20), Step("cold", 0.005, 5)]
        program.loop(steps, jitter=0.4, thread=1 + thread, start=1)
    summary = joules.report(record(joules.directory / "r", program, FAST, idle=1))
    for path, region in regions(summary).items():
        width = region["charged_high"] - region["charged_low"]
        assert abs(region["charged_joules"] - program.added(path)) < width < 40
    assert re.search(r"hot .* charged [\d.]+ to [\d.]+\n", joules("report", "r").stdout)
    check_sum(summary)


def test_long_regions_share_by_their_threads_time(joules):
    program = Program(6).loop([Step("a", 6, 40)], 0).loop([Step("b", 3, 40)], 0, 2, start=3)
    summary = joules.report(record(joules.directory / "r", program, Sensor(lag=0, noise=0)))
    a, b = regions(summary).values()
    assert (a["joules"], b["joules"]) == approx((300 + 420, 420), rel=0.01)
    assert (a["charged_joules"], b["charged_joules"]) == approx((300 + 210, 210), rel=0.01)
    assert (a["charged_by"], b["charged_by"]) == ("time", "time")
    check_sum(summary)


@pytest.fixture
def partly_marked(joules):
    program = Program(60, 4).loop([*HOT_AND_COLD, Step(None, 0.003, 140)], jitter=0.5)
    record(joules.directory / "r", program, Sensor())
    return program


def test_what_no_region_explains_has_its_own_line(joules, partly_marked):
    summary = joules.report("r")
    unexplained = summary["charges"]["unattributed_joules"]
    assert unexplained == approx(partly_marked.during(None), rel=0.02)
    check_sum(summary)
    (shown,) = re.findall(r"\(unattributed\) +([\d.]+)\n", joules("report", "r").stdout)
    assert float(shown) == approx(unexplained, rel=1e-3)
    rows = list(csv.DictReader(io.StringIO(joules("report", "r", "-f", "csv").stdout)))
    charged = [row for row in rows if row["charged_joules"]]
    assert [row["kind"] for row in charged] == ["region", "region", "unattributed"]
    assert sum(float(r["charged_joules"]) for r in charged) == approx(summary["total"]["joules"])


def test_an_unresolved_region_is_charged_nothing(joules):
    summary = joules.report(record(joules.directory / "r", Program(1).loop(HOT_AND_COLD), Sensor()))
    assert [region["charged_joules"] for region in summary["regions"]] == [None, None]
    assert summary["charges"]["unattributed_joules"] == approx(summary["total"]["joules"])


def test_short_regions_beside_a_long_one_on_another_thread(joules):
    program = Program(60, 6).loop(HOT_AND_COLD).loop([Step("long", 29, 300)], 0, 2, start=30.5)
    summary = joules.report(record(joules.directory / "r", program, Sensor()))
    assert abs(summary["charges"]["unattributed_joules"]) < 0.01 * summary["total"]["joules"]


def test_above_idle_is_of_the_hosts_on_which_a_region_ran(joules):
    program = Program(20, 7).loop(HOT_AND_COLD, start=3)
    other = Program(20).loop([Step(None, 1, 9)], start=3)
    record(joules.directory / "r", program, Sensor(), idle=3)
    record(joules.directory / "r", other, Sensor(), idle=3, host="n2")
    hot = regions(joules.report("r"))["hot"]
    assert hot["above_idle_joules"] == approx(program.added("hot"), rel=0.05)
