"""The whole procedure, on the simulated device."""

import cmath
import math
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from logged_sensor import assess, holds, rated
from pytest import approx
from support import SANITIZED, channels

pytestmark = pytest.mark.patient

A100 = "sim:period=100ms,window=25ms,lag=3ms,noise=5"


def simulate(joules, device, *options):
    return rated(joules, "--device", device, *options, name="sim")


def test_seeded_sensors_come_back(joules):
    def attempt(seed):
        draw = random.Random(seed)
        period = 10 ** draw.uniform(-3, 0)
        window = period * draw.choice([draw.uniform(0.1, 1), 1, draw.uniform(1, 10)])
        lag = period * draw.uniform(0, 2)
        truth = {"period": period, "window": window, "lag": lag}
        times = ",".join(f"{key}={value:.9f}s" for key, value in truth.items())
        found = simulate(joules, f"sim:{times},low=100,high=300,noise=5,seed={seed}")
        limits = {"period": 0.005, "window": 0.05, "lag": 0.05}
        close = all(
            found[f"{key}_seconds"] == approx(truth[key], abs=limit * period)
            for key, limit in limits.items()
        )
        return close, *(holds(found, f"{key}_seconds", value) for key, value in truth.items())

    count = 10 if SANITIZED else 100
    with ThreadPoolExecutor(2) as pool:
        close, *covered = map(sum, zip(*pool.map(attempt, range(count)), strict=True))
    print(f"of {count}: {close} close; period, window and lag in their intervals: {covered}")
    assert close >= 0.95 * count
    assert min(covered) >= 0.9 * count - 1


def test_a_part_time_sensor(joules):
    result = assess(joules, "--device", A100)
    assert result["source"] == "simulated"
    (channel,) = result["channels"]
    assert channel["filter"] == "moving average"
    assert holds(channel, "unobserved_share", 0.75)
    assert channel["aliasing"] is True
    assert holds(channel, "rise_seconds", 0.8 * 0.025)
    assert holds(channel, "fall_seconds", 0.8 * 0.025)
    assert channel["shortest_period_seconds"] == approx(0.2, rel=0.005)
    assert (channel["low_watts"], channel["high_watts"]) == approx((100, 300), abs=1)
    assert channel["noise_watts"] == approx(5, rel=0.1)
    # A pulse of 25 ms leaves a twelfth of the swing where it overlaps the window by 2.1 ms.
    assert holds(channel, "missed_pulses_share", 1 - 2 * (25 - 2.1) / 100)
    assert "within 5%" in channel["verdict"]


def test_every_unknown_has_its_reason(joules):
    (channel,) = assess(joules, "--device", A100)["channels"]
    assert {key for key, value in channel.items() if value is None} == set(channel["reasons"])
    assert all(channel["reasons"].values())
    assert "not calibrated" in channel["reasons"]["gain"]


def test_the_response_is_a_boxcars(joules):
    channel = simulate(joules, "sim:period=10ms,window=30ms,lag=4ms,noise=2")
    periods = [wave["period_seconds"] for wave in channel["response"]]
    assert max(periods) > 0.19 and min(periods) < 0.006
    for wave in channel["response"]:
        angle = math.pi * 0.03 / wave["period_seconds"]
        truth = math.sin(angle) / angle * cmath.exp(-2j * math.pi * 0.019 / wave["period_seconds"])
        assert wave["amplitude"] == approx(abs(truth), abs=0.01)
        assert wave["aliased"] == (wave["period_seconds"] < 0.02)
        if abs(truth) > 0.1:
            turn = cmath.exp(1j * math.radians(wave["phase_degrees"]))
            assert abs(cmath.phase(turn / truth)) < 0.1
    assert channel["shortest_period_seconds"] == approx(0.03 / 0.4486, rel=0.02)
    assert channel["aliasing"] is False
    assert channel["missed_pulses_share"] == 0


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ("window=0", "none"),
        ("counter=1", "none"),
        ("window=1s", "moving average"),
        ("window=1s,counter=1", "moving average"),
        ("window=0,tau=300ms", "exponential"),
        ("tau=300ms,counter=1", "exponential"),
    ],
)
def test_filters(joules, options, shape):
    channel = simulate(joules, f"sim:noise=5,{options}")
    assert channel["filter"] == shape
    assert channel["tau_seconds"] == (approx(0.3, rel=0.05) if "tau" in options else None)
    if options == "window=0,tau=300ms":
        assert channel["rise_seconds"] == approx(0.3 * math.log(9), rel=0.15)
        assert channel["window_seconds"] == approx(0.6, rel=0.05)


def test_a_counter_that_misses_time(joules):
    channel = simulate(joules, "sim:counter=1,window=25ms,noise=5")
    assert channel["unobserved_share"] == approx(0.75, abs=0.02)
    assert channel["missed_pulses_share"] > 0.4


def test_jitter(joules):
    assert simulate(joules, "sim:jitter=8ms")["jitter_seconds"] == approx(0.008, rel=0.15)
    assert simulate(joules, "sim")["jitter_seconds"] is None


@pytest.mark.parametrize("stall", ["0", "500us"])
def test_a_counter_that_polling_disturbs(joules, stall):
    channel = simulate(joules, f"sim:counter=1,poll=1ms,stall={stall}")
    kept = [0.5, 0.95, 0.995, 1] if stall != "0" else [1, 1, 1, 1]
    assert [each["watts"] / 300 for each in channel["polling"]] == approx(kept, abs=0.05)
    assert ("disturbs it" in channel["verdict"]) == (stall != "0")


def test_a_meter_beside_it_calibrates_it_and_ranks_first(joules):
    device = "sim:window=50ms,gain=0.95,offset=-4,meter=1"
    found = channels(assess(joules, "--device", device, "--reference", "meter0", "--duration=30s"))
    assert [(name, channel["rank"]) for name, channel in found.items()] == [
        ("meter0", 1),
        ("sim", 2),
    ]
    assert found["sim"]["gain"] == approx(0.95, abs=0.015)
    assert found["sim"]["offset_watts"] == approx(-4, abs=3)
    assert found["sim"]["energy_error"] == approx(-0.05 - 4 / 200, abs=0.015)


def test_a_sensor_that_is_faster_than_the_polls_has_no_period(joules):
    channel = simulate(joules, "sim:period=1ms,poll=10ms,window=500ms")
    assert channel["period_seconds"] is None
    assert "poll it faster" in channel["reasons"]["period_seconds"]
    assert holds(channel, "window_seconds", 0.5)


@pytest.mark.parametrize(
    ("device", "message"),
    [
        ("sim:gain=0,offset=80,noise=0", "it is constant: all"),
        ("sim:low=200,high=200,noise=5", "does not see the load"),
        ("sim:low=200,high=200,noise=0,counter=1", "does not see the load"),
        ("sim:low=300,high=100,window=25ms", "does not see the load"),
    ],
)
def test_no_figures_for_a_sensor_that_shows_nothing(joules, device, message):
    result = joules("assess", "--device", device, status=1)
    assert message in result.stderr
    assert result.stdout == ""


def test_the_text(joules):
    text = joules("assess", "--device", A100).stdout
    assert text.startswith("SIMULATED")
    rows = {line[:19].strip(): line[19:].split() for line in text.splitlines()}
    assert (float(rows["window"][0]), rows["window"][1]) == (approx(25, abs=1), "ms")
    assert rows["aliasing"] == ["yes"]
    assert "Only a bound (jitter)" in text
    assert "Unknown (gain, offset, energy error): not calibrated" in text


def test_a_saved_simulation_is_used_by_name_and_labelled(joules, tmp_path):
    result = joules("assess", "--device", "sim:lag=150ms", "--save")
    assert "--sensor-profile sim" in result.stderr
    rows = "".join(f"{n / 100},{100 + n % 7}\n" for n in range(300))
    (tmp_path / "log.csv").write_text("time [s],power [W]\n" + rows)
    (channel,) = joules.report("log.csv", "--sensor-profile", "sim")["channels"]
    assert channel["profile"]["lag_seconds"] == approx(0.15, abs=0.005)
    assert "SIMULATED" in "".join(channel["notes"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--device sim:perod=1s", "unknown option 'perod'"),
        ("--device sim:period=100", "needs one of the units"),
        ("--device sim:period=1us", "from 0.0001 to 60 s"),
        ("--device sim:noise=-1", "too small"),
        ("--device sim -s rapl", "a sensor of its own"),
        ("--device sim --from log.csv", "does not go with --device"),
        ("--phases phases.csv", "need --from"),
        ("--quick --duration 5s", "not both"),
        ("--duration 1s", "from 2s to 30min"),
        ("--device sim -f csv", "it has no csv"),
        ("--device sim --save lab", "--save=NAME"),
        ("--device sim --save=../lab", "name"),
        ("log.csv", "use --from LOG"),
    ],
)
def test_wrong_usage(joules, arguments, message):
    assert message in joules("assess", *arguments.split(), status=2).stderr
