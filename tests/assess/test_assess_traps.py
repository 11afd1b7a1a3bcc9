"""Logs that invite a wrong figure: by their polls, their gaps or their clocks."""

import numpy as np
import pytest
from logged_sensor import START, Bench, assess, holds, rated
from pytest import approx

pytestmark = pytest.mark.patient


@pytest.fixture
def bench(tmp_path):
    return Bench.random_load(tmp_path, 0.2)


def rate(joules, log, *options, name="power"):
    return rated(joules, "--from", log, *options, name=name)


def polled_by_a_timer(bench, every):
    ticks, watts = bench.updates(0.1, 0.025, lag=0.003, noise=2)
    times = np.arange(0.1, bench.seconds, every)
    return bench.write("log.csv", times, power=watts[np.searchsorted(ticks, times) - 1])


@pytest.mark.parametrize("every", [0.038, 0.04, 0.042, 0.044, 0.046, 0.048])
def test_slow_polls_give_the_period_and_not_its_alias(joules, bench, every):
    found = rate(joules, polled_by_a_timer(bench, every))
    assert found["period_seconds"] == approx(0.1, rel=0.005)


@pytest.mark.parametrize("every", [0.01, 0.02, 0.05])
def test_polls_that_keep_time_with_the_updates_widen_the_lag(joules, bench, every):
    for _ in range(3):
        found = rate(joules, polled_by_a_timer(bench, every), "--phases", bench.phases())
        assert holds(found, "lag_seconds", 0.003)


@pytest.mark.parametrize(
    ("name", "signal"),
    [
        ("energy", lambda times: times * 200 // 36 * 36),
        ("power", lambda times: np.round(100 + 2 * times)),
        ("power", lambda times: 100 + 100 * (times // 1 % 3)),
    ],
    ids=["coarse counter", "ramp", "staircase"],
)
def test_the_pace_of_a_signal_is_no_period(joules, bench, name, signal):
    times = np.arange(0, 60, 0.01)
    found = rate(joules, bench.write("log.csv", times, **{name: signal(times)}), name=name)
    assert found["period_seconds"] is None
    assert found["poll_seconds"] == approx(0.01, rel=0.01)


@pytest.mark.parametrize("holed", ["power", "energy", "meter"])
def test_gaps_are_left_out_of_the_comparison(joules, bench, holed):
    ticks, watts = bench.updates(0.1, 0.1, gain=0.95, noise=1)
    name = "energy" if holed == "energy" else "power"
    times, values = bench.poll(ticks, np.cumsum(watts) * 0.1 if name == "energy" else watts, 0.01)
    files = {"log": bench.write("log.csv", times, **{name: values}), "meter": bench.meter()}
    path = bench.directory / files["meter" if holed == "meter" else "log"]
    head, *rows = path.read_text().splitlines(keepends=True)
    path.write_text("".join([head, *rows[: len(rows) // 3], *rows[len(rows) * 7 // 12 :]]))
    found = rate(joules, files["log"], "--reference", files["meter"], name=name)
    assert found["gain"] == approx(0.95, abs=0.01)
    assert found["energy_error"] == approx(-0.05, abs=0.005)
    assert any(note.startswith("gaps of 15.") for note in found["notes"])


def test_a_lag_beyond_the_search_leaves_the_shape_unknown(joules):
    device = ["--device", "sim:lag=2.2s"]
    found = rated(joules, *device, name="sim")
    assert found["window_seconds"] is found["filter"] is found["aliasing"] is None
    assert "--max-lag" in found["reasons"]["window_seconds"]
    found = rated(joules, *device, "--max-lag", "3s", name="sim")
    assert found["lag_seconds"] == approx(2.2, abs=0.005)


@pytest.mark.parametrize("offset", [0.3, -1.5])
def test_the_phases_take_out_the_offset_of_a_references_clock(joules, bench, offset):
    files = [bench.log(0.1, 0.1, lag=0.02), "--reference", bench.meter(start=START + offset)]
    result = assess(joules, "--from", *files, "--phases", bench.phases())
    assert result["channels"][0]["lag_seconds"] == approx(0.02, abs=0.005)
    assert any("its clock's offset" in note for note in result["notes"])


def test_a_lag_before_the_load_is_not_saved(joules, bench):
    log = bench.log(0.1, 0.1)
    found = rate(joules, log, "--reference", bench.meter(start=START + 1.5), "--save")
    assert found["shortest_region_seconds"] is None
    assert any("the clocks differ" in note for note in found["notes"])
    (channel,) = joules.report(log, "--sensor-profile", "log")["channels"]
    assert channel["profile"]["lag_seconds"] is None
    assert channel["profile"]["window_seconds"] == approx(0.1, abs=0.005)


def test_clocks_that_drift_apart_are_no_window(joules, tmp_path):
    bench = Bench.random_load(tmp_path, 0.5)
    times, watts = bench.poll(*bench.updates(0.1, 0.025, noise=2), 0.01)
    log = bench.write("log.csv", times * (1 + 5e-4), power=watts)
    found = rate(joules, log, "--phases", bench.phases())
    assert found["window_seconds"] is None and holds(found, "window_seconds", 0.025)
    assert any("drift apart" in note for note in found["notes"])


def test_a_devices_ramp_that_the_reference_shows_is_not_the_sensors(joules, bench):
    ramp = np.exp(-np.arange(0, 0.5, bench.grid) / 0.05)
    bench.watts = 100 + np.convolve(bench.watts - 100, ramp / ramp.sum())[: len(bench.watts)]
    files = [bench.log(0.1, 0.025, noise=1), "--reference", bench.meter(every=0.005)]
    found = rate(joules, *files, "--phases", bench.phases())
    assert found["intervals"]["window_seconds"][1] < 0.04


def test_a_reference_on_something_else_is_doubted(joules, bench):
    found = rate(joules, bench.log(0.1, 0.1, gain=0.1, noise=0.1), "--reference", bench.meter())
    assert any("may not measure the same thing" in note for note in found["notes"])
