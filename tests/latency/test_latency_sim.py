"""The whole command on the simulated device, against the latencies that were injected."""

import json
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from support import JOULES
from timed import allowed, by_clocks, latency, reasons

pytestmark = pytest.mark.patient

TWO = ["--clocks", "705,1410"]
FEW = [*TWO, "--trials", "12"]


def column(pair, key):
    return np.array([sample[key] for sample in pair["samples"]], float)


def assert_recovered(pair):
    assert pair["timing_error_seconds"] < 5e-6
    errors = column(pair, "seconds") - column(pair, "injected_seconds")
    assert np.abs(errors).max() <= allowed(pair)


@pytest.mark.parametrize("ms", [0.1, 0.7, 5, 20, 130, 500])
def test_a_latency_is_recovered_within_two_iterations_and_the_timing_error(joules, ms):
    result = latency(joules, f"sim:latency={ms}ms,seed={int(10 * ms)}", *FEW)
    pairs = by_clocks(result["pairs"])
    assert list(pairs) == [(705, 1410), (1410, 705)]
    for pair in pairs.values():
        assert pair["trials"] == len(pair["samples"]) == 12
        assert pair["iteration_seconds"] == pytest.approx(40e-6, rel=0.01)
        assert_recovered(pair)
        for key in "median_seconds", "p95_seconds", "max_seconds":
            assert pair[key] == pytest.approx(ms / 1000, abs=allowed(pair))
    assert (result["source"], result["complete"], result["skipped"]) == ("simulated", True, [])


@pytest.mark.parametrize(("first", "second"), [(0.1, 500), (5, 8)])
def test_both_peaks_are_found_and_neither_is_taken_for_outliers(joules, first, second):
    device = f"sim:latency={first}ms,second={second}ms,share=0.2"
    for pair in latency(joules, device, *TWO, "--trials", "60")["pairs"]:
        assert_recovered(pair)
        slow = (column(pair, "injected_seconds") > first / 999).sum()
        assert [peak["trials"] for peak in pair["peaks"]] == [60 - slow, slow]
        figures = [peak["median_seconds"] for peak in pair["peaks"]]
        figures += [pair["median_seconds"], pair["p95_seconds"]]
        assert figures == pytest.approx([first / 1000, second / 1000] * 2, abs=allowed(pair))
        assert pair["outliers"] == 0


def test_rare_slow_trials_are_labelled_and_kept(joules):
    device = "sim:latency=2ms,jitter=1ms,second=90ms,share=0.015"
    pairs = latency(joules, device, *TWO, "--trials", "200")["pairs"]
    assert sum(pair["outliers"] for pair in pairs) > 0
    for pair in pairs:
        truth = column(pair, "injected_seconds")
        assert list(column(pair, "outlier")) == list(truth > 0.09)
        ranks = np.quantile(truth, [0.5, 0.95, 1], method="inverted_cdf")
        figures = [pair[f"{name}_seconds"] for name in ("median", "p95", "max")]
        assert figures == pytest.approx(ranks, abs=allowed(pair))


def test_the_call_the_latency_and_the_transition_are_told_apart(joules):
    for pair in latency(joules, "sim:latency=9ms,ramp=2ms,call=3ms", *FEW)["pairs"]:
        assert_recovered(pair)
        assert pair["call"]["median_seconds"] == pytest.approx(0.003)
        assert pair["transition"]["median_seconds"] == pytest.approx(0.002, abs=allowed(pair))


def test_a_change_may_be_over_before_its_call_returns(joules):
    for pair in latency(joules, "sim:latency=1ms,call=30ms", *FEW)["pairs"]:
        assert pair["max_seconds"] == pytest.approx(0.001, abs=allowed(pair))


def test_a_noisy_device_with_many_lanes_and_a_bad_timer(joules):
    device = "sim:latency=60ms,noise=0.03,lanes=16,tick=1us,offset=1000min,drift=-450"
    result = latency(joules, device, *FEW, "--timeout", "100ms")
    assert result["timer"]["drift"] == pytest.approx(-450e-6, abs=result["timer"]["drift_error"])
    assert result["timer"]["drift_error"] < 2e-6
    assert len(result["pairs"]) == 2
    for pair in result["pairs"]:
        assert_recovered(pair)


def test_trials_go_on_until_the_mean_is_stable_or_they_reach_the_most(joules):
    def pairs(device):
        return latency(joules, device, *TWO, "--trials", "10,150")["pairs"]

    assert {(pair["trials"], pair["stable"]) for pair in pairs("sim:latency=1ms")} == {(10, True)}
    for pair in pairs("sim:latency=1ms,jitter=6ms"):
        seconds = column(pair, "seconds")
        errors = [x.std(ddof=1) / len(x) ** 0.5 / x.mean() for x in (seconds[:-10], seconds)]
        assert errors[0] >= 0.05 > errors[1]
        assert pair["stable"]
    wild = pairs("sim:latency=1ms,second=50ms,share=0.2")
    assert {(pair["trials"], pair["stable"]) for pair in wild} == {(150, False)}


def test_throttled_trials_are_discarded(joules):
    """They take three times as long."""
    for pair in latency(joules, "sim:latency=2ms,throttle=0.4", *TWO)["pairs"]:
        assert pair["trials"] == 60
        assert 20 <= pair["discarded"]["throttled"] <= 70
        assert pair["max_seconds"] == pytest.approx(0.002, abs=allowed(pair))
    result = latency(joules, "sim:throttle=1", *TWO, status=1)
    assert result["pairs"] == []
    assert all("throttled by heat" in reason for reason in reasons(result).values())


def test_timeouts_are_counted_and_leave_the_tail_unknown(joules):
    device = "sim:latency=2ms,second=70ms,share=0.2,seed=2"
    result = latency(joules, device, *TWO, "--trials", "60", "--timeout", "20ms")
    assert len(result["pairs"]) == 2
    for pair in result["pairs"]:
        slow = column(pair, "injected_seconds") > 0.02
        assert list(np.isnan(column(pair, "seconds"))) == list(slow)
        assert pair["timeouts"] == slow.sum() > 3
        assert pair["median_seconds"] == pytest.approx(0.002, abs=allowed(pair))
        assert pair["p95_seconds"] is pair["max_seconds"] is None
    assert "longer --timeout" in result["notes"][0]


def test_a_latency_beyond_the_timeout_is_no_result(joules):
    result = latency(joules, "sim:latency=3s", *FEW, status=1)
    assert result["pairs"] == []
    assert "raise --timeout" in result["notes"][0]


def test_close_clocks_and_clocks_that_are_not_reached_are_skipped_with_the_reason(joules):
    options = ["--clocks", "1410,0.705GHz,720 MHz,1200", "--trials", "3"]
    result = latency(joules, "sim:ceiling=1200,noise=0.01", *options)
    assert set(by_clocks(result["pairs"])) == {(705, 1200), (720, 1200), (1200, 705), (1200, 720)}
    skipped = reasons(result)
    assert len(skipped) == 8
    assert "705 and 720 MHz cannot be told apart" in skipped[720, 705]
    assert "1410 MHz was not followed: the device ran at 1200 MHz" in skipped[705, 1410]
    keys = "requested_mhz", "read_back_mhz", "observed_mhz"
    assert [result["clocks"][-1][key] for key in keys] == [1410, 1410, 1200]


def test_the_table_says_that_it_is_simulated_and_has_the_figures_of_the_json(joules):
    arguments = ["--device", "sim:latency=3ms,ramp=1ms", "--trials", "10"]
    text = joules("latency", *arguments).stdout
    assert text.startswith("SIMULATED sim")
    assert "SIMULATED switching latency in ms" in text
    result = latency(joules, *arguments[1:])
    assert [clock["requested_mhz"] for clock in result["clocks"]] == [705, 945, 1170, 1410]
    rows = [line.split() for line in text.splitlines()[-12:]]
    for row, pair in zip(rows, result["pairs"], strict=True):
        seconds = [pair[f"{name}_seconds"] for name in ("median", "p95", "max")]
        seconds += [pair[name]["median_seconds"] for name in ("call", "transition")]
        expected = [pair["from_mhz"], pair["to_mhz"], 10, *(1000 * each for each in seconds)]
        assert [float(cell) for cell in row[:8]] == pytest.approx(expected, abs=0.00051)


def test_the_seed_decides_the_trials(joules):
    results = [latency(joules, f"sim:jitter=1ms,seed={n}", *FEW)["pairs"] for n in (1, 1, 2)]
    assert results[0] == results[1] != results[2]


def saved(joules):
    return {str(path.relative_to(joules.directory)) for path in joules.directory.rglob("*.json")}


def test_a_simulated_result_is_saved_apart_from_those_of_devices(joules):
    path = "state/joules/latency/simulated/sim.json"
    for ms in 1, 2:
        process = joules("latency", "--json", "--device", f"sim:latency={ms}ms", *FEW, "--save")
    assert f"saved the simulated latencies in {joules.directory / path}" in process.stderr
    assert saved(joules) == {path}
    result = json.loads(process.stdout)
    for pair in result["pairs"]:
        del pair["samples"]
    kept = joules.load(path)
    assert time.strptime(kept.pop("date"), "%Y-%m-%d").tm_year >= 2025
    assert kept == result | {"host": socket.gethostname(), "source": "simulated", "schema": 1}


def test_nothing_is_saved_without_a_latency_or_a_place(joules):
    said = joules("latency", "--device", "sim:ceiling=300", *TWO, "--save", status=1).stderr
    assert "no change of clock could be timed, so nothing was saved" in said
    assert saved(joules) == set()
    process = joules(
        "latency", "--device", "sim", "--save", status=1, env={"XDG_STATE_HOME": "/dev/null"}
    )
    assert "cannot save the latencies" in process.stderr
    assert process.stdout == ""


def test_ctrl_c_gives_what_there_is_and_saves_nothing(joules):
    options = ["--json", "--save", "--device", "sim:latency=100ms", "--trials", "10000"]
    with joules.start(JOULES, "latency", *options) as process:
        stat = Path(f"/proc/{process.pid}/stat")
        while int(stat.read_text().split()[13]) < 50:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=20)
    assert (process.returncode, errors) == (1, "joules: latency: interrupted; nothing was saved\n")
    result = json.loads(output)
    assert not result["complete"]
    assert result["pairs"]
    for pair in result["pairs"]:
        assert_recovered(pair)
    assert saved(joules) == set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name a device"),
        ("--device opencl0", "unknown device 'opencl0'"),
        ("--device simple", "unknown device 'simple'"),
        ("--device sim --clocks 705 1410", "unexpected argument '1410'"),
        ("--device sim --clocks 705", "at least two"),
        ("--device sim --clocks 705,", "not a list of clocks"),
        ("--device sim --clocks 705,-3", "not a list of clocks"),
        ("--device sim --clocks 705,0.705GHz", "705 MHz is given twice"),
        ("--device sim --clocks 705,1000", "the nearest are 990 MHz and 1005 MHz"),
        ("--device sim --clocks 705,2000", "allow 210 MHz to 1410 MHz"),
        ("--device sim --clocks " + ",".join(map(str, range(210, 720, 15))), "at most 32"),
        ("--device sim --trials 0", "--trials: '0'"),
        ("--device sim --trials 9,8", "--trials: '9,8'"),
        ("--device sim --trials 10001", "from 1 to 10000"),
        ("--device sim --timeout 1min", "from 10ms to 10s"),
        ("--device sim --dry-run --save", "nothing to --save"),
        ("--device sim -f csv", "it has no csv"),
        ("--device sim:tick=0", "it must be from 1e-09"),
        ("--device sim:latency=20", "needs one of the units"),
        ("--device sim:lag=3ms", "unknown option 'lag'; its options are latency, second"),
        ("--device sim:share=0.5", "give second=TIME too"),
        ("--device sim:noise=5", "sim:noise: it must be from 0 to 0.2"),
        ("--device sim:lanes=1.5", "a whole number"),
        ("--device sim:lanes=256", "a longer iteration"),
    ],
)
def test_wrong_usage(joules, arguments, message):
    process = joules("latency", *arguments.split(), status=2)
    assert message in process.stderr
    assert process.stdout == ""


@pytest.mark.parametrize("more", ["", ",tick=1.024us,iteration=50us"])
def test_a_ramp_whose_ends_hide_in_the_bands(joules, more):
    for pair in latency(joules, f"sim:latency=20ms,ramp=20ms{more}", "--trials=10")["pairs"]:
        assert pair["median_seconds"] == pytest.approx(0.02, abs=allowed(pair))
        assert pair["transition"]["median_seconds"] == pytest.approx(0.02, abs=2 * allowed(pair))


def test_mostly_timeouts_are_not_stable_and_not_saved(joules):
    device = "sim:latency=5ms,second=60ms,share=0.8"
    result = latency(joules, device, "--timeout=30ms", "--clocks=705,1410", "--save", status=1)
    assert [pair["stable"] for pair in result["pairs"]] == [False, False]
    assert not list(joules.directory.glob("state/**/*.json"))


def test_few_trials_of_an_even_spread_make_no_peaks(joules):
    pairs = latency(joules, "sim:latency=5ms,jitter=20ms", "--trials=10")["pairs"]
    assert [len(pair["peaks"]) for pair in pairs] == [1] * 12
