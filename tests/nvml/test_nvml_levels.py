"""Clocks, temperature, utilisation and throttle reasons."""

import json
import sys

import pynvml
import pytest
from scripted import LEVELS, NOT_SUPPORTED
from support import by_name

REASONS = {
    "idle": pynvml.nvmlClocksEventReasonGpuIdle,
    "clock_setting": pynvml.nvmlClocksEventReasonApplicationsClocksSetting,
    "power_cap": pynvml.nvmlClocksEventReasonSwPowerCap,
    "hardware_slowdown": pynvml.nvmlClocksEventReasonHwSlowdown,
    "sync_boost": pynvml.nvmlClocksEventReasonSyncBoost,
    "thermal": pynvml.nvmlClocksEventReasonSwThermalSlowdown,
    "hardware_thermal": pynvml.nvmlClocksEventReasonHwThermalSlowdown,
    "power_brake": pynvml.nvmlClocksEventReasonHwPowerBrakeSlowdown,
    "display_clock": pynvml.nvmlClocksEventReasonDisplayClockSetting,
}
CLIENT = """
from pynvml import *
nvmlInit()
card = nvmlDeviceGetHandleByIndex(0)
rates = nvmlDeviceGetUtilizationRates(card)
print([nvmlDeviceGetClockInfo(card, NVML_CLOCK_SM), nvmlDeviceGetClockInfo(card, NVML_CLOCK_MEM),
       nvmlDeviceGetTemperature(card, NVML_TEMPERATURE_GPU), rates.gpu, rates.memory,
       nvmlDeviceGetCurrentClocksEventReasons(card),
       nvmlDeviceGetSupportedClocksEventReasons(card)])
"""


def metrics(joules, *command, **options):
    return by_name(joules.run("--record", "run.joules", *command, **options)["metrics"])


def test_the_client_reads_the_scripted_levels(joules, nvml):
    nvml.card(100, **LEVELS)
    assert json.loads(joules.execute(sys.executable, "-c", CLIENT).stdout) == [*LEVELS.values()]


@pytest.mark.parametrize("library", ["current", "r525"])
def test_only_the_jobs_cards_are_recorded_under_their_own_numbers(joules, nvml, library):
    other = nvml.card(50, **LEVELS)
    nvml.card(100, **LEVELS, memory_watts=20)
    env = nvml.environment(library) | {"CUDA_VISIBLE_DEVICES": "1"}
    found = metrics(joules, "sleep", "0.3", env=env)
    expected = {"clock": 1755e6, "memory_clock": 2619e6, "temperature": 61}
    expected |= {"utilisation": 0.97, "memory_utilisation": 0.43}
    expected |= {f"throttle.{name}": name == "power_cap" for name in REASONS}
    values = {name: metric["value"] for name, metric in found.items()}
    assert values == pytest.approx({f"gpu1.{name}": float(v) for name, v in expected.items()})
    assert other.calls("clock") == 0


def test_each_reason_has_its_own_bit(joules, nvml):
    for bit in REASONS.values():
        nvml.card(100, **LEVELS | {"held_by": bit})
    found = metrics(joules, "sleep", "0.3")
    held = [name for name, metric in found.items() if ".throttle." in name and metric["max"]]
    assert held == [f"gpu{number}.throttle.{name}" for number, name in enumerate(REASONS)]


def test_what_a_card_lacks_is_left_out_and_what_fails_is_unknown(joules, nvml):
    nvml.card(100, **LEVELS, rates=NOT_SUPPORTED, reasons=NOT_SUPPORTED, temperature=999)
    found = metrics(joules, "sleep", "0.3")
    assert list(found) == ["gpu0.clock", "gpu0.memory_clock", "gpu0.temperature"]
    assert found["gpu0.temperature"]["value"] is None


def test_a_change_in_mid_run_is_seen(joules, nvml):
    card = nvml.card(100, **LEVELS)
    found = metrics(joules, "sh", "-c", f"sleep 0.4; {card.setter('sm_mhz', 900)}; sleep 0.4")
    assert (found["gpu0.clock"]["min"], found["gpu0.clock"]["max"]) == (900e6, 1755e6)


def test_a_hanging_call_costs_no_power_reading(joules, nvml):
    card = nvml.card(100, **LEVELS, clock="hang")
    summary = joules.run("--record", "run.joules", "sleep", "0.4")
    assert card.calls("hang") == 1 and summary["total"]["complete"]
    assert {metric["value"] for metric in summary["metrics"]} == {None}


def test_a_plain_run_asks_for_no_level(joules, nvml):
    card = nvml.card(100, **LEVELS)
    assert joules.run("true")["metrics"] == [] and card.calls("clock") == 0


def test_an_old_driver_gives_none(joules, nvml):
    nvml.card(100, **LEVELS)
    assert metrics(joules, "true", env=nvml.environment("old")) == {}
