"""Figures and bounds from a sensor that lags, against the power that it was shown."""

import io
import random
from statistics import mean

import jrec
import pandas
import pytest
from lagging import BUSY, IDLE, Load, Sensor, holds, save
from pytest import approx
from support import channels, notes, regions

pytestmark = pytest.mark.patient

LATE = {
    "counter": Sensor("counter", 0.1, 0.1, 0.15),
    "fast counter": Sensor("counter", 0.001, 0.001, 0.05),
    "seldom polled counter": Sensor("counter", 0.02, 0.02, 0.2, poll=0.1),
    "smoothed counter": Sensor("counter", 0.1, 1, 0.02),
    "filtered counter": Sensor("counter", 0.02, 0.02, 0.01, tau=0.2),
    "power": Sensor("power", 0.1, 0.1, 0.15),
    "averaged power": Sensor("power", 0.1, 1, 0),
    "filtered power": Sensor("power", 0.015, 0.015, 0, tau=0.84),
}
OTHERS = {
    "prompt counter": Sensor("counter", 0.1, 0.1, -0.001),
    "early counter": Sensor("counter", 0.1, 0.1, -0.04),
    "part-time counter": Sensor("counter", 0.1, 0.025, 0.03),
    "uneven counter": Sensor("counter", 0.1, 0.15, 0.02),
    "early power": Sensor("power", 0.1, 0.1, -0.04),
    "part-time power": Sensor("power", 0.1, 0.025, 0.003),
}


def alternating(sensor, seed, shortest, longest, count):
    """The lengths are multiples of the sensor's slowest time."""
    unit = max(sensor.period, sensor.window, sensor.tau, sensor.poll)
    draw = random.Random(seed)
    return [
        (f"phase{i}", unit * draw.uniform(shortest, longest), IDLE if i % 2 else BUSY)
        for i in range(count)
    ]


def errors(summary, load):
    return [
        abs(found["joules"] / load.joules[name] - 1) for name, found in regions(summary).items()
    ]


def misses(summary, load):
    figures = regions(summary) | {"total": summary["total"]}
    truths = load.joules | {"total": sum(load.joules.values())}
    assert figures.keys() == truths.keys()
    return [name for name, figure in figures.items() if not holds(figure, truths[name])]


@pytest.mark.parametrize("kind", LATE)
def test_regions_get_their_own_energy_and_bounds_that_hold_it(joules, tmp_path, kind):
    sensor = LATE[kind]
    save(joules, "gpu0", sensor.way, "mine", **sensor.figures())
    with_profile, without = [], []
    for seed in range(3):
        load = Load(alternating(sensor, seed, 6, 9, 6))
        path = load.record(tmp_path / "r", sensor, seed, overtime=2)
        plain, summary = joules.report(path), joules.report(path, "--sensor-profile", "mine")
        assert misses(plain, load) and not misses(summary, load)
        assert summary["total"]["complete"]
        without += errors(plain, load)
        with_profile += errors(summary, load)
    print(f"{kind}: {mean(without):.1%} without, {mean(with_profile):.1%} with")
    # A counter's filter is only shifted. All else is left with the blur of one window.
    assert sum(with_profile) < (0.85 if kind == "filtered counter" else 0.55) * sum(without)


@pytest.mark.parametrize("kind", LATE | OTHERS)
def test_bounds_hold_for_brief_and_repeated_regions_and_at_the_ends(joules, tmp_path, kind):
    sensor = (LATE | OTHERS)[kind]
    save(joules, "gpu0", sensor.way, "mine", **sensor.figures())
    for seed, overtime in enumerate([0, 0, 2]):
        phases = alternating(sensor, seed, 0.1, 3, 15)
        phases[4:10] = [(f"again{watts}", seconds, watts) for _, seconds, watts in phases[4:10]]
        load = Load(phases, after=BUSY if seed else IDLE)
        path = load.record(tmp_path / "r", sensor, seed, overtime)
        assert not misses(joules.report(path, "--sensor-profile", "mine"), load)


def test_the_bounds_of_a_lagging_counter_are_a_few_steps_wide(joules, tmp_path):
    sensor = LATE["counter"]
    save(joules, "gpu0", "counter", "mine", **sensor.figures())
    load = Load([("before", 1, IDLE), ("work", 5, BUSY), ("after", 1, IDLE)])
    path = load.record(tmp_path / "r", sensor, overtime=1)
    work = regions(joules.report(path, "--sensor-profile", "mine"))["work"]
    assert work["interval"] == "bounds" and work["high"] - work["low"] < 3 * BUSY * sensor.period


@pytest.mark.parametrize("way", ["counter", "power"])
def test_a_load_that_hides_between_windows_is_within_the_bounds(joules, tmp_path, way):
    sensor = Sensor(way, 0.1, 0.025, 0)
    save(joules, "gpu0", way, "mine", **sensor.figures())
    load = Load([("high", 0.05, BUSY), ("low", 0.05, IDLE)] * 40)
    truth, fooled = sum(load.joules.values()), 0
    for seed in range(4):
        path = load.record(tmp_path / "r", sensor, seed, overtime=1)
        fooled += not holds(joules.report(path)["total"], truth)
        summary = joules.report(path, "--sensor-profile", "mine")
        assert not misses(summary, load)
    assert fooled
    gpu = channels(summary)["gpu0"]
    assert gpu["profile"]["unobserved_share"] == approx(0.74)
    assert "74% of the time unobserved" in notes(gpu)


def test_a_region_shorter_than_the_window_gets_no_figure(joules, tmp_path):
    sensor = LATE["smoothed counter"]
    save(joules, "gpu0", "counter", "mine", **sensor.figures())
    load = Load([("before", 4, IDLE), ("burst", 0.6, BUSY), ("after", 4, IDLE)])
    path = load.record(tmp_path / "r", sensor, overtime=2)
    assert regions(joules.report(path))["burst"]["joules"] < 0.6 * load.joules["burst"]
    found = regions(joules.report(path, "--sensor-profile", "mine"))
    assert found["burst"]["method"] == "unresolved" and found["before"]["method"] == "interpolated"


def test_gain_is_stated_and_not_applied(joules, tmp_path):
    save(joules, "gpu0", "counter", "mine", gain=0.5, offset_watts=-3)
    path = Load([("work", 2, BUSY)]).record(tmp_path / "r", Sensor("counter", 0.1, 0.1, 0))
    summary = joules.report(path, "--sensor-profile", "mine")
    assert summary["total"] == joules.report(path)["total"]
    gpu = channels(summary)["gpu0"]
    assert (gpu["profile"]["gain"], gpu["profile"]["lag_seconds"]) == (0.5, None)
    assert "gain of 0.5 and an offset of -3 W" in notes(gpu)


@pytest.mark.parametrize("kind", ["counter", "filtered power", "early power"])
def test_an_export_has_the_energy_of_the_report_where_it_was_used(joules, tmp_path, kind):
    sensor = (LATE | OTHERS)[kind]
    save(joules, "gpu0", sensor.way, "mine", **sensor.figures())
    load = Load([("before", 2, IDLE), ("work", 2, BUSY), ("after", 2, IDLE)])
    path = load.record(tmp_path / "r", sensor)
    exported = joules("export", path, "--sensor-profile", "mine")
    assert "gpu0: uses the named sensor profile mine" in exported.stderr
    rows = pandas.read_csv(io.StringIO(exported.stdout)).query("name == 'gpu0'")
    total = joules.report(path, "--sensor-profile", "mine")["total"]
    assert rows.joules.sum() == approx(total["joules"])
    middle = (rows.start_seconds + rows.end_seconds) / 2
    assert (middle * rows.joules).sum() / rows.joules.sum() == approx(3, abs=0.02)


def test_a_profile_in_a_recording_is_read_as_specified(joules, tmp_path):
    def profile(series=0, lag=0.15):
        figures = {"lag_seconds": lag, "lag_seconds_low": 0.149, "lag_seconds_high": 0.151}
        return jrec.record(jrec.PROFILE, series, origin="saved", way="counter", **figures)

    load = Load([("before", 1, IDLE), ("work", 1, BUSY), ("after", 1, IDLE)])
    summary = joules.report(load.record(tmp_path / "r", LATE["counter"], more=profile()))
    assert channels(summary)["gpu0"]["profile"]["window_seconds"] is None
    assert regions(summary)["work"]["joules"] == approx(BUSY, rel=0.05)
    for wrong in profile(series=1), profile(lag=1e300):
        load.record(tmp_path / "r", LATE["counter"], more=wrong)
        assert "job.jrec" in joules("report", "r", status=1).stderr


def test_a_real_average_of_a_second_comes_closer_to_the_meter(joules, data):
    run = data / "traces/nvidia-smi-vs-meter/step-rtx3090"

    def watts(log, *options):
        options = ["--phases", run / "phases.csv", *options]
        found = regions(joules.report(run / log, *options, env={"TZ": "Etc/GMT-1"}))
        return found["high"]["watts"] / found["low"]["watts"]

    # The ratio of the two levels does not depend on the board's gain.
    truth = watts("meter.csv")
    plain = watts("nvidia-smi.csv", "--total", "power.draw")
    better = watts("nvidia-smi.csv", "--total", "power.draw", "--sensor-profile", "rtx3090")
    assert abs(better - truth) < abs(plain - truth) / 2


@pytest.mark.parametrize("lag", [3, -3, -400])
def test_a_long_time_that_was_never_shown_is_a_gap(joules, tmp_path, lag):
    save(joules, "gpu0", "counter", "mine", lag_seconds=lag)
    path = Load([("work", 10, BUSY)]).record(tmp_path / "r", Sensor("counter", 0.1, 0.1, 0))
    gpu = channels(joules.report(path, "--sensor-profile", "mine"))["gpu0"]
    assert not gpu["complete"] and "went unobserved" in notes(gpu)
    assert (gpu["joules"] or 0) == approx(BUSY * max(10 - abs(lag), 0), abs=0.2 * BUSY)


def test_a_window_with_only_an_upper_bound_may_be_blind(joules, tmp_path):
    save(joules, "gpu0", "power", "mine", period_seconds=0.1, window_seconds=(0.09, 0, 0.1))
    load = Load([("high", 0.05, BUSY), ("low", 0.05, IDLE)] * 40)
    for seed in range(4):
        path = load.record(tmp_path / "r", Sensor("power", 0.1, 0.025, 0), seed, overtime=1)
        summary = joules.report(path, "--sensor-profile", "mine")
        assert not misses(summary, load)
    gpu = channels(summary)["gpu0"]
    assert gpu["profile"]["unobserved_share"] is None
    assert "window under 100 ms" in notes(gpu) and "any power up to 400 W" in notes(gpu)


@pytest.mark.parametrize("tau", [0.012, 0.11, 0.4])
def test_a_filter_sees_between_the_updates(joules, tmp_path, tau):
    save(joules, "gpu0", "power", "mine", period_seconds=0.1, window_seconds=0, tau_seconds=tau)
    load = Load([("high", 0.01, BUSY), ("low", 0.09, 1)] * 600)
    for seed in range(4):
        path = load.record(tmp_path / "r", Sensor("power", 0.1, 0.0005, 0, tau), seed, overtime=1)
        summary = joules.report(path, "--sensor-profile", "mine")
        assert holds(summary["total"], sum(load.joules.values()))
    share = channels(summary)["gpu0"]["profile"]["unobserved_share"]
    assert share == approx(max(1 - 2 * tau / 0.1, 0))
    assert (summary["total"]["high"] < 0.2 * 400 * load.seconds) == (tau > 0.1)
