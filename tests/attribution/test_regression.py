"""Regions that are far shorter than a sensor's period, in seeded simulations of known power."""

import numpy as np
import pytest
from pytest import approx
from scenes import HOT_AND_COLD, IDLE, Program, Sensor, Step, record
from support import SANITIZED, by_name, channels, regions

pytestmark = pytest.mark.patient

# A sanitizer changes no figure, and takes several times as long.
SEEDS = 4 if SANITIZED else 100


def report(joules, program, *sensors, options=()):
    return joules.report(record(joules.directory / "r", program, *sensors), *options)


def check(summary, program, error):
    """Every region is regressed, near the truth, and not far outside its interval."""
    for path, region in regions(summary).items():
        truth = program.during(path)
        assert (region["method"], region["interval"]) == ("regressed", "confidence"), path
        assert region["joules"] == approx(truth, rel=error), path
        assert abs(region["joules"] - truth) < region["high"] - region["low"], path


def test_error_and_coverage_with_an_unknown_lag(joules):
    errors, held = [], 0
    for seed in range(SEEDS):
        program = Program(60, seed).loop(HOT_AND_COLD)
        sensor = Sensor(lag=program.random.uniform(0, 0.1))
        hot, truth = regions(report(joules, program, sensor))["hot"], program.during("hot")
        errors.append(hot["joules"] / truth - 1)
        held += hot["low"] <= truth <= hot["high"]
    assert np.max(np.abs(errors)) < 0.04
    assert abs(np.mean(errors)) < 0.02 / SEEDS**0.5
    assert SANITIZED or 90 <= held <= 98


@pytest.mark.parametrize(
    ("sensor", "error"),
    [
        (Sensor(counter=False, window=0.025), 0.015),
        (Sensor(counter=False, window=1.0, noise=0.1), 0.04),
        (Sensor(poll=0.0503), 0.03),
        (Sensor(declared=0), 0.03),
        (Sensor(lag=-0.011), 0.03),
        (Sensor(lag=0.27), 0.03),
        (Sensor(tau=0.001), 0.03),
        (Sensor(noise=0), 0.005),
        (Sensor(period=0.000976, lag=0.0003, poll=0.01), 0.03),
    ],
    ids=["part", "mean", "rare polls", "unknown", "early", "late", "filter", "exact", "rapl"],
)
def test_kinds_of_sensor(joules, sensor, error):
    program = Program(60, 1).loop(HOT_AND_COLD)
    check(report(joules, program, sensor), program, error)


def test_the_sensor_is_described_as_it_was_fitted(joules):
    program = Program(60, 2).loop(HOT_AND_COLD)
    sensor = Sensor(counter=False, period=0.1013, window=0.025, lag=0.04, poll=0.002, declared=0)
    fit = channels(report(joules, program, sensor))["gpu0"]["fit"]
    assert fit["period_seconds"] == approx(0.1013, abs=1e-5)
    assert (fit["window_seconds"], fit["lag_seconds"]) == approx((0.025, 0.04), abs=5e-4)
    assert fit["rows"] == approx(60 / 0.1013, abs=5)
    assert 0.95 < fit["explained"] < 1


def test_a_call_that_does_fixed_work(joules):
    program = Program(60, 3).loop([Step("hot", 0.002, 100 - IDLE, 0.4), HOT_AND_COLD[1]])
    check(report(joules, program, Sensor()), program, 0.04)


def test_nested_regions_and_unmarked_time(joules):
    steps = [*HOT_AND_COLD, Step(None, 0.003, 120)]
    program = Program(60, 4).loop([*steps, Step("wait", 0.001, 0)], outer="step", jitter=0.5)
    found = regions(report(joules, program, Sensor()))
    assert found["step"]["method"] == "interpolated"
    for path in "step", "step/hot", "step/cold":
        assert found[path]["joules"] == approx(program.during(path), rel=0.02)


def test_long_regions_are_interpolated_beside_short_ones(joules):
    program = Program(40, 5).loop(HOT_AND_COLD, end=30).loop([Step("save", 9, 20)], 0, start=30)
    found = regions(report(joules, program, Sensor()))
    assert (found["save"]["method"], found["save"]["interval"]) == ("interpolated", "bounds")
    assert found["hot"]["method"] == "regressed"
    for path, region in found.items():
        assert region["joules"] == approx(program.during(path), rel=0.03)


@pytest.mark.parametrize("outer", [None, "main"])
def test_long_phases_between_the_calls_draw_what_they_like(joules, outer):
    """The short gaps draw 200 W, and the long ones anything."""
    program = Program(80, 11)
    for start in 0, 40:
        program.loop([Step(None, 0.7, 10), Step(None, 0.4, 90)], start=start, end=start + 9)
        steps = [*HOT_AND_COLD, Step(None, 0.003, 140)]
        program.loop(steps, jitter=0.5, start=start + 10, end=start + 40)
    if outer:
        program.wrap(outer)
    found = regions(report(joules, program, Sensor()))
    for path in found.keys() - {outer}:
        assert found[path]["joules"] == approx(program.during(path), rel=0.02)


def test_each_channel_has_its_own_lag(joules):
    program = Program(60, 6).loop(HOT_AND_COLD)
    second = Sensor(name="gpu1", counter=False, window=0.025, lag=0.06, gain=0.5)
    shares = by_name(regions(report(joules, program, Sensor(), second))["hot"]["channels"])
    truth = program.during("hot")
    assert [share["joules"] for share in shares.values()] == approx([truth, truth / 2], rel=0.03)


def test_hosts_add_up(joules):
    programs = [Program(30, seed).loop(HOT_AND_COLD) for seed in (7, 8)]
    for host, program, lag in zip(("n1", "n2"), programs, (0.003, 0.05), strict=True):
        record(joules.directory / "r", program, Sensor(lag=lag), host=host)
    hot = regions(joules.report("r"))["hot"]
    assert hot["method"] == "regressed"
    assert hot["joules"] == approx(sum(program.during("hot") for program in programs), rel=0.03)


def test_many_regions(joules):
    steps = [Step(f"r{i}", 0.001 + 0.0001 * i, 10.0 * (i * 7 % 30)) for i in range(30)]
    program = Program(120, 9).loop(steps, jitter=0.5, shuffled=True)
    check(report(joules, program, Sensor()), program, 0.15)


def test_a_channel_that_follows_is_found_after_like_ones_that_do_not(joules):
    steps = [Step(f"r{i}", 0.001 + 0.0001 * i, 10.0 * (i * 7 % 30)) for i in range(30)]
    program = Program(120, 9).loop(steps, jitter=0.5, shuffled=True)
    idle = [Sensor(name=f"gpu{i}", gain=0, noise=0.001) for i in range(7)]
    busy = channels(report(joules, program, *idle, Sensor(name="gpu7", lag=0.04)))["gpu7"]
    assert busy["fit"]["lag_seconds"] == approx(0.04, abs=0.006)


def test_more_calls_than_are_held_at_once(joules):
    steps = [Step("hot", 0.0002, 300 - IDLE), Step("cold", 0.0005, 100 - IDLE)]
    program = Program(220, 10).loop(steps, jitter=0.6)
    check(report(joules, program, Sensor(noise=0.5)), program, 0.02)


def test_a_real_a100(joules, data):
    """The external meter saw 192 W and 66 W. The mean power in the phases is 127 W and 131 W."""
    folder = data / "traces/nvidia-smi-vs-meter/square-a100"
    arguments = folder / "nvidia-smi.csv", "--phases", folder / "phases.csv"
    zone = {"TZ": "Etc/GMT-1"}
    found = regions(joules.report(*arguments, "--max-lag", "20ms", env=zone))
    assert (found["high"]["watts"], found["low"]["watts"]) == approx((192, 66), rel=0.12)
    for name, region in regions(joules.report(*arguments, env=zone)).items():
        if name in ("high", "low"):
            assert region["joules"] is None
            assert "ambiguous" in region["reason"]


def test_a_filter_is_not_taken_for_work_in_each_call(joules):
    program = Program(60, 12).loop([Step("a", 0.0017, 95), Step("b", 0.003, 210)])
    check(report(joules, program, Sensor(tau=0.0033, noise=0.3)), program, 0.05)


def test_a_long_name_keeps_its_ends_in_the_text(joules):
    name = "kernel<" + "é" * 300 + ", float>"
    record(joules.directory / "r", Program(1).loop([Step(name, 1, 40)], 0), Sensor())
    assert f"  kernel<{'é' * 19}...{'é' * 8}, float>  " in joules("report", "r").stdout


@pytest.mark.parametrize("seed", [1, 3])
def test_a_second_stage_with_other_powers_does_not_swap_the_regions(joules, seed):
    slower = [Step("hot", 0.004, 100), Step("cold", 0.003, 10)]
    program = Program(60, seed).loop(HOT_AND_COLD, end=30).loop(slower, start=30)
    check(report(joules, program, Sensor()), program, 0.15)


def test_another_load_that_starts_as_the_mix_changes(joules):
    longer = [Step("hot", 0.004, 240), Step("cold", 0.003, 40)]
    program = Program(60, 7).loop(HOT_AND_COLD, end=30).loop(longer, start=30)
    program.loop([Step(None, 29.9, 100)], 0, 2, start=30)
    check(report(joules, program, Sensor()), program, 0.15)


def test_a_region_that_uses_nothing(joules):
    program = Program(30, 13).loop([HOT_AND_COLD[0], Step("off", 0.005, 0.01 - IDLE)])
    off = regions(report(joules, program, Sensor()))["off"]
    assert off["method"] == "regressed"
    assert off["joules"] < 0.03 * program.during("hot")
