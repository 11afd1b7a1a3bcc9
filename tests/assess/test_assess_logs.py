"""assess --from, on logs of a sensor that the tests work out themselves."""

import numpy as np
import pytest
from logged_sensor import HIGH, START, Bench, assess, holds, rated
from pytest import approx
from support import SANITIZED, channels

pytestmark = pytest.mark.patient


@pytest.fixture
def bench(tmp_path):
    return Bench.random_load(tmp_path, 0.1)


def rate(joules, log, *options, name="power"):
    return rated(joules, "--from", log, *options, name=name)


def refusal(joules, *arguments):
    result = joules("assess", "--from", *arguments, status=1)
    assert result.stdout == ""
    return result.stderr


def test_three_hundred_periods_are_enough(joules, tmp_path):
    count = 10 if SANITIZED else 100
    close = 0
    for seed in range(count):
        draw = np.random.default_rng(1000 + seed)
        period = 10 ** draw.uniform(-3, 0)
        window, lag = period * draw.uniform(0.1, 2), period * draw.uniform(0, 1)
        bench = Bench.random_load(tmp_path, period, seed=seed)
        found = rate(joules, bench.log(period, window, lag=lag), "--phases", bench.phases())
        close += (
            found["period_seconds"] == approx(period, rel=0.005)
            and found["window_seconds"] == approx(window, abs=0.05 * period)
            and found["lag_seconds"] == approx(lag, abs=0.05 * period)
        )
    print(f"of {count}: {close} close")
    assert close >= 0.95 * count


def test_an_exponential_filter(joules, bench):
    found = rate(joules, bench.log(0.1, 0, tau=0.08, lag=0.02), "--phases", bench.phases())
    assert found["filter"] == "exponential"
    assert found["tau_seconds"] == approx(0.08, rel=0.05)
    assert found["lag_seconds"] == approx(0.02, abs=0.003)


def test_a_log_alone_gives_the_period_and_no_more(joules, bench):
    found = rate(joules, bench.log(0.1, 0.025))
    assert found["period_seconds"] == approx(0.1, rel=0.001)
    assert found["window_seconds"] is found["lag_seconds"] is found["filter"] is None
    assert "--phases" in found["reasons"]["window_seconds"]


def test_updates_that_repeat_a_value_are_counted(joules, tmp_path):
    bench = Bench.random_load(tmp_path, 0.3, periods=200)
    times, watts = bench.poll(*bench.updates(0.1, 0.1, noise=0), 0.012)
    found = rate(joules, bench.write("log.csv", times, power=watts.round()))
    assert found["period_seconds"] == approx(0.1, rel=0.002)


def test_a_stalled_reader_does_no_harm(joules, bench):
    times, watts = bench.poll(*bench.updates(0.1, 0.025, lag=0.003), 0.01)
    awake = times % 1.7 > 0.35
    log = bench.write("log.csv", times[awake], power=watts[awake])
    found = rate(joules, log, "--phases", bench.phases())
    assert found["period_seconds"] == approx(0.1, rel=0.002)
    assert found["window_seconds"] == approx(0.025, abs=0.003)


def test_changes_at_no_regular_times_have_no_period(joules, bench):
    ticks = np.cumsum(bench.random.uniform(0.03, 0.3, 400)) - 0.3
    times, watts = bench.poll(ticks, bench.random.uniform(100, 300, 400), 0.005)
    found = rate(joules, bench.write("log.csv", times, power=watts))
    assert found["period_seconds"] is None
    assert "no regular period" in found["reasons"]["period_seconds"]


def test_the_loads_pace_is_not_taken_for_the_sensors(joules, tmp_path):
    bench = Bench(tmp_path, [(n + 0.5, n + 1) for n in range(20)], 21)
    found = rate(joules, bench.log(0.001, 0, noise=0, every=0.01))
    assert found["period_seconds"] is None


def test_a_held_value_is_not_taken_for_a_window(joules, bench):
    """Two values show no period, and on average their hold looks like a moving average."""
    ticks, watts = bench.updates(0.1, 0, noise=0)
    times, watts = bench.poll(ticks, np.where(watts > 200, 300, 100), 0.005)
    found = rate(joules, bench.write("log.csv", times, power=watts), "--phases", bench.phases())
    assert found["period_seconds"] is found["window_seconds"] is found["filter"] is None
    assert holds(found, "window_seconds", 0)
    assert holds(found, "lag_seconds", 0)


def test_a_counter(joules, bench):
    ticks, watts = bench.updates(0.1, 0.1, lag=0.03, noise=1)
    times, energy = bench.poll(ticks, np.cumsum(watts) * 0.1, 0.01)
    log = bench.write("log.csv", times, energy=energy)
    found = rate(joules, log, "--phases", bench.phases(), name="energy")
    assert (found["way"], found["filter"]) == ("counter", "none")
    assert found["period_seconds"] == approx(0.1, rel=0.002)
    assert found["window_seconds"] == approx(0.1, abs=0.005)
    assert found["lag_seconds"] == approx(0.03, abs=0.005)


def test_a_pmt_dump_of_repeated_readings(joules, bench, tmp_path):
    times, watts = bench.poll(*bench.updates(0.1, 0.025), 0.01)
    rows = [f"{START + time:.3f} {value:.3f}\n" for time, value in zip(times, watts, strict=True)]
    (tmp_path / "pmt.log").write_text("timestamp gpu_instant\n" + "".join(rows))
    found = rate(joules, "pmt.log", "--phases", bench.phases(), name="gpu_instant")
    assert found["period_seconds"] == approx(0.1, rel=0.002)
    assert found["window_seconds"] == approx(0.025, abs=0.003)


@pytest.mark.parametrize("phases", [False, True])
def test_a_reference_log(joules, bench, phases):
    log = bench.log(0.1, 0.05, lag=0.01, gain=1.08, offset=-6, noise=2)
    options = ["--phases", bench.phases()] if phases else []
    found = channels(assess(joules, "--from", log, "--reference", bench.meter(), *options))
    assert [channel["rank"] for channel in found.values()] == [1, None]
    assert found["power"]["gain"] == approx(1.08, abs=0.01)
    assert found["power"]["offset_watts"] == approx(-6, abs=2)
    assert found["power"]["window_seconds"] == approx(0.05, abs=0.003)


def test_a_slow_reference_gives_the_gain_by_its_levels(joules, tmp_path):
    bench = Bench(tmp_path, [(5 + 10.3 * n, 10 + 10.3 * n) for n in range(6)], 68, grid=1e-3)
    options = [bench.log(0.1, 0.1, gain=0.9, noise=1), "--reference", bench.meter(every=0.5)]
    assert rate(joules, *options, "--phases", bench.phases())["gain"] == approx(0.9, abs=0.02)
    assert rate(joules, *options)["gain"] is None


def test_a_reference_among_the_logs_own_columns(joules, bench):
    times, watts = bench.poll(*bench.updates(0.1, 0.1, gain=0.9, noise=1), 0.004)
    truth = np.interp(times, bench.times, bench.watts) + bench.random.normal(0, 1, len(times))
    log = bench.write("log.csv", times, gpu=watts, wall=truth)
    assert rate(joules, log, "--reference", "wall", name="gpu")["gain"] == approx(0.9, abs=0.01)
    assert "log.csv:NAME; it has gpu, wall" in refusal(joules, log, "--reference", log)
    named = rate(joules, log, "--reference", "log.csv:wall", name="gpu")
    assert named["gain"] == approx(0.9, abs=0.01)


def test_a_periodic_load_leaves_the_lag_open_until_it_is_bounded(joules, tmp_path):
    bench = Bench(tmp_path, [(0.233 * n, 0.233 * n + 0.1) for n in range(200)], 47)
    times, watts = bench.poll(*bench.updates(0.1, 0.05, lag=0.02), 0.01)
    inside = (times > 5) & (times < 40)
    options = [
        bench.write("log.csv", times[inside], power=watts[inside]),
        "--phases",
        bench.phases(),
    ]
    found = rate(joules, *options)
    assert found["lag_seconds"] is found["shortest_region_seconds"] is None
    assert "--max-lag" in found["reasons"]["lag_seconds"]
    assert holds(rate(joules, *options, "--max-lag", "100ms"), "lag_seconds", 0.02)


@pytest.mark.parametrize(("window", "lag"), [(0.025, 0.003), (1, 0), (0.1, 0.3)])
def test_the_shortest_region_is_within_five_percent_and_a_tenth_of_it_is_not(
    joules, tmp_path, window, lag
):
    bench = Bench.random_load(tmp_path, 0.2)
    found = rate(joules, bench.log(0.1, window, lag=lag), "--phases", bench.phases())

    def errors(length):
        pace = length + 2.037
        bursts = [(pace * n + 2, pace * n + 2 + length) for n in range(40)]
        trial = Bench(tmp_path, bursts, pace * 40 + 2, grid=1e-3)
        log = trial.log(0.1, window, lag=lag, every=0.02)
        times, watts = np.loadtxt(tmp_path / log, delimiter=",", skiprows=1).T
        means = [watts[(times > START + a) & (times < START + b)].mean() for a, b in bursts]
        return np.abs(np.array(means) / HIGH - 1)

    assert errors(found["shortest_region_seconds"]).max() < 0.05
    assert errors(found["shortest_region_seconds"] / 10).max() > 0.05


@pytest.mark.parametrize(("high", "low"), [("ON", "Off"), ("gemm", "idle"), ("1", "0")])
def test_phases_by_other_names(joules, bench, high, low):
    result = assess(joules, "--from", bench.log(0.1, 0.025), "--phases", bench.phases(high, low))
    assert result["channels"][0]["window_seconds"] == approx(0.025, abs=0.003)
    assert any("'gemm'" in note for note in result["notes"]) == (high == "gemm")


def test_a_saved_log_is_named_after_its_file(joules, bench):
    log = bench.log(0.1, 0.1, lag=0.25)
    joules("assess", "--from", log, "--phases", bench.phases(), "--save")
    (channel,) = joules.report(log, "--sensor-profile", "log")["channels"]
    assert channel["profile"]["lag_seconds"] == approx(0.25, abs=0.005)


def test_a_constant_sensor(joules, bench):
    log = bench.log(0.1, 0.1, gain=0, offset=75, noise=0)
    assert "power: it is constant" in refusal(joules, log)
    assert "say 75 W" in refusal(joules, log, "--phases", bench.phases())


@pytest.mark.parametrize("seed", range(5))
def test_a_load_that_the_sensor_does_not_see(joules, tmp_path, seed):
    bench = Bench(tmp_path, [(3, 8), (12, 16), (21, 26)], 30, seed=seed)
    ticks, noise = bench.updates(0.1, 0.1, gain=0, noise=1)
    times, watts = bench.poll(ticks, 200 + np.cumsum(noise), 0.01)
    log = bench.write("log.csv", times, power=watts)
    assert "does not see the load" in refusal(joules, log, "--phases", bench.phases())


def test_a_channel_that_does_not_see_it_is_named_beside_one_that_does(joules, bench):
    times, watts = bench.poll(*bench.updates(0.1, 0.1), 0.01)
    log = bench.write("log.csv", times, gpu=watts, fan=0 * watts + 12)
    result = assess(joules, "--from", log, "--phases", bench.phases())
    assert list(channels(result)) == ["gpu"]
    assert [(each["name"], each["reason"][:14]) for each in result["unrated"]] == [
        ("fan", "it is constant")
    ]


@pytest.mark.parametrize("seconds", [0.05, 0.7])
def test_a_log_too_short_to_judge(joules, tmp_path, seconds):
    bench = Bench(tmp_path, [(0.02, seconds / 2)], seconds)
    log = bench.log(0.1, 0.1, every=0.01)
    assert "too short to judge" in refusal(joules, log)
    assert "too short to judge" in refusal(joules, log, "--phases", bench.phases())


def test_phases_and_references_that_miss_the_log(joules, bench):
    log = bench.log(0.1, 0.1)
    assert "no phase lies in" in refusal(joules, log, "--phases", bench.phases(shift=3600))
    assert "no edge to judge by" in refusal(joules, log, "--phases", bench.phases("idle", "low"))
    late = bench.meter(start=START + 3600)
    assert "misses the measurement" in refusal(joules, log, "--reference", late)
    assert "no dates" in refusal(joules, log, "--reference", bench.meter(start=0))
    assert "neither a file nor" in refusal(joules, log, "--reference", "metre.csv")


def test_no_input_is_written_over(joules, bench, tmp_path):
    log, meter = bench.log(0.1, 0.1), bench.meter()
    before = (tmp_path / meter).read_bytes()
    assert "is an input" in refusal(joules, log, "--reference", meter, "--json", "-o", meter)
    assert (tmp_path / meter).read_bytes() == before


def test_notes_on_the_phases_come_with_a_refusal(joules, bench):
    phases = bench.phases("kernel", "transfer")
    (bench.directory / phases).write_text(
        (bench.directory / phases).read_text().replace(",transfer\n", ",idle\n", 1)
    )
    assert "one and the same high load" in refusal(joules, bench.log(0.1, 0.1), "--phases", phases)
