"""Where a regression cannot answer, a region has bounds that hold, and a reason with a remedy."""

import pytest
from pytest import approx
from scenes import HOT_AND_COLD, IDLE, Program, Sensor, Step, record
from support import regions

pytestmark = pytest.mark.patient

LOCKED = [Step("hot", 0.002, 300 - IDLE), Step("cold", 0.003, 100 - IDLE)]


def hot(joules, program, sensor, *options):
    path = record(joules.directory / "r", program, sensor)
    return regions(joules.report(path, *options))["hot"]


def refusal(joules, program, sensor, *options):
    region = hot(joules, program, sensor, *options)
    assert (region["method"], region["joules"]) == ("unresolved", None)
    assert region["low"] <= program.during("hot") <= region["high"]
    assert region["reason"] in " ".join(joules("report", "r", *options).stdout.split())
    return region["reason"]


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_a_cycle_that_divides_the_period(joules, seed, noise):
    program = Program(60, seed).loop(LOCKED, jitter=0)
    assert "random pauses" in refusal(joules, program, Sensor(noise=noise))


def test_random_pauses_break_the_lock(joules):
    program = Program(60, 1)
    for second in range(60):
        program.loop(LOCKED, jitter=0, start=second, end=second + program.random.uniform(0.5, 1))
    region = hot(joules, program, Sensor(noise=0.2))
    assert region["low"] <= program.during("hot") <= region["high"]


def square_wave(cold_watts):
    steps = [Step("hot", 0.031, 300 - IDLE), Step("cold", 0.031, cold_watts - IDLE)]
    return Program(30, 2).loop(steps, jitter=0)


def test_half_a_cycle_of_lag_would_swap_the_regions(joules):
    program, sensor = square_wave(70), Sensor(counter=False, window=0.015, noise=3)
    bounded = hot(joules, program, sensor, "--max-lag", "10ms")
    assert bounded["joules"] == approx(program.during("hot"), rel=0.02)
    assert "ambiguous" in refusal(joules, square_wave(70), sensor)


@pytest.mark.parametrize("window", [0.025, 0.037])
def test_the_rest_of_a_cycle_is_a_window_that_fits_as_well(joules, window):
    program, sensor = square_wave(200), Sensor(counter=False, window=window, noise=3)
    region = hot(joules, program, sensor, "--max-lag", "10ms")
    assert region["low"] <= program.during("hot") <= region["high"]


@pytest.mark.parametrize("lag", [0.022, 0.15, 0.5])
def test_a_lag_past_the_bound(joules, lag):
    program = Program(20, 3).loop(HOT_AND_COLD)
    sensor = Sensor(lag=lag)
    assert "widen --max-lag" in refusal(joules, program, sensor, "--max-lag", "5ms")
    widened = hot(joules, program, sensor, "--max-lag", "1s")
    assert widened["joules"] == approx(program.during("hot"), rel=0.03)


def test_too_few_readings(joules):
    assert "run for longer" in refusal(joules, Program(1.5, 4).loop(HOT_AND_COLD), Sensor())


def test_too_few_calls(joules):
    program = Program(10, 5).loop([HOT_AND_COLD[0], Step("rest", 1.5, 40)])
    assert "call it more often" in refusal(joules, program, Sensor())


def test_a_noisy_sensor(joules):
    assert refusal(joules, Program(10, 6).loop(HOT_AND_COLD), Sensor(noise=40))


@pytest.mark.parametrize("seed", range(12))
def test_a_short_run_that_is_polled_in_step_is_right_or_refused(joules, seed):
    program = Program(6, seed).loop(HOT_AND_COLD)
    sensor = Sensor(period=0.1 + 1e-5 * (seed - 6), poll=0.05, noise=0, declared=0.1)
    region = hot(joules, program, sensor)
    assert region["low"] <= 1.01 * program.during("hot") <= 1.02 * region["high"]


@pytest.mark.parametrize("value", ["0", "-5ms", "soon", "5"])
def test_a_bound_that_is_no_time(joules, value):
    record(joules.directory / "r", Program(1).loop(HOT_AND_COLD), Sensor())
    assert "--max-lag" in joules("report", "r", f"--max-lag={value}", status=2).stderr


class Broken(Sensor):
    """Has no readings between two times."""

    def __init__(self, start, end, **fields):
        super().__init__(**fields)
        self.start, self.end = start, end

    def polls(self, program):
        times, values = super().polls(program)
        kept = (times < self.start) | (times > self.end)
        return times[kept], values[kept]


@pytest.mark.parametrize("counter", [True, False])
@pytest.mark.parametrize("end", [25, 99])
def test_a_long_gap_in_the_readings(joules, counter, end):
    region = hot(joules, Program(30, 7).loop(HOT_AND_COLD), Broken(10, end, counter=counter))
    assert region["joules"] is None
    assert "gap" in region["reason"]


def test_a_short_gap_widens_the_interval(joules):
    program = Program(40, 8).loop(HOT_AND_COLD).loop([Step(None, 1.5, 60)], 0, 2, 20.2, 21.8)
    region = hot(joules, program, Broken(20, 22))
    assert region["low"] < 0.97 * program.during("hot") < 1.03 * region["joules"] < region["high"]


@pytest.mark.parametrize(("profile", "window"), [("a100", 1.0), ("v100", 0.025)])
def test_a_profile_that_the_readings_belie(joules, profile, window):
    program, sensor = Program(30, 9).loop(HOT_AND_COLD), Sensor(False, window=window, noise=0.1)
    assert "profile" in refusal(joules, program, sensor, "--sensor-profile", f"gpu0={profile}")
