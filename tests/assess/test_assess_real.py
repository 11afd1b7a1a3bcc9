"""Yang, Adamek and Armour's recordings, against what is published with them."""

import pytest
from logged_sensor import assess
from pytest import approx
from support import channels

pytestmark = pytest.mark.patient

ZONE = {"TZ": "Etc/GMT-1"}
TRACES = "traces/nvidia-smi-vs-meter"


def rate(joules, data, run, *known):
    folder = data / TRACES / run
    files = {"--phases": folder / "phases.csv", "--reference": folder / "meter.csv"}
    options = [word for option in known for word in (option, files[option])]
    return channels(assess(joules, "--from", folder / "nvidia-smi.csv", *options, env=ZONE))


EITHER = pytest.mark.parametrize(
    "known", [["--phases"], ["--reference"], ["--phases", "--reference"]], ids=" ".join
)


@EITHER
def test_the_a100_watches_a_quarter_of_the_time(joules, data, known):
    found = rate(joules, data, "square-a100", *known)
    for channel in found["power.draw"], found["power.draw.instant"]:
        assert channel["period_seconds"] == approx(0.1, rel=0.05)
        assert 0.020 <= channel["window_seconds"] <= 0.035
        assert channel["aliasing"] is True
        assert channel["gain"] == (approx(0.95, abs=0.03) if "--reference" in known else None)
        if "--phases" in known:
            (wave,) = channel["response"]
            assert wave["period_seconds"] == approx(0.104, rel=0.01)
            assert wave["alias_period_seconds"] == approx(3.3, rel=0.05)


def test_one_step_gives_the_a100s_gain_and_not_its_window(joules, data):
    channel = rate(joules, data, "step-a100", "--phases", "--reference")["power.draw"]
    assert channel["gain"] == approx(0.954, abs=0.01)
    assert channel["energy_error"] == approx(1492.8 / 1580.3 - 1, abs=0.001)
    assert channel["window_seconds"] is None
    assert "too few updates caught an edge" in channel["reasons"]["window_seconds"]
    assert 0.025 < channel["intervals"]["window_seconds"][1] < 0.2


@EITHER
def test_the_rtx3090s_default_field_is_an_average_of_a_second(joules, data, known):
    found = rate(joules, data, "step-rtx3090", *known)
    default, instant = found["power.draw"], found["power.draw.instant"]
    assert default["window_seconds"] == approx(1, rel=0.2)
    assert default["filter"] == "moving average"
    assert instant["intervals"]["window_seconds"][1] < default["intervals"]["window_seconds"][0]
    assert instant["rank"] < default["rank"]
    if "--reference" in known:
        assert instant["window_seconds"] == approx(0.1, rel=0.2)
        assert instant["gain"] == approx(0.948, abs=0.01)
    if "--phases" in known:
        assert default["rise_seconds"] == approx(0.912, rel=0.1)


@EITHER
def test_the_k40m_rises_like_a_capacitor(joules, data, known):
    assert rate(joules, data, "step-k40m", *known)["power.draw"]["filter"] == "exponential"


@pytest.mark.parametrize(("card", "period"), [("a100", 0.101), ("rtx3090", 0.1)])
def test_a_log_alone_gives_the_period(joules, data, card, period):
    for channel in assess(joules, "--from", data / TRACES / f"update-period/{card}.csv")[
        "channels"
    ]:
        assert channel["period_seconds"] == approx(period, abs=0.0005)
        assert channel["window_seconds"] is channel["lag_seconds"] is channel["gain"] is None


def test_two_fields_of_one_card_are_no_reference(joules, data):
    folder = data / TRACES / "step-rtx3090"
    options = ["--phases", folder / "phases.csv", "--reference", "power.draw.instant"]
    found = channels(assess(joules, "--from", folder / "nvidia-smi.csv", *options, env=ZONE))
    assert found["power.draw"]["gain"] is None
    assert "two readings of one sensor" in found["power.draw"]["reasons"]["gain"]
