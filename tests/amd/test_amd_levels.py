"""Clocks, temperature and utilisation from amdgpu's files."""

import pytest
from amd_machine import MI210, Keys


def levels(joules, **options):
    summary = joules.run("--record", "run.joules", "sleep", "0.2", **options)
    return {metric["name"]: metric["value"] for metric in summary["metrics"]}


def test_only_the_jobs_card_is_recorded(joules, amd):
    for bus in 0x11, 0x31:
        gpu = amd.gpu(MI210, bus, 150)
        Keys(gpu.hwmon).set(freq1_input=1700 * 10**6, freq2_input=1600 * 10**6)
        Keys(gpu.hwmon).set(temp1_input=48000, temp2_input=60000)
        Keys(gpu.directory).set(gpu_busy_percent=88, mem_busy_percent=12)
    expected = {"gpu1.clock": 1.7e9, "gpu1.memory_clock": 1.6e9, "gpu1.temperature": 48}
    expected |= {"gpu1.utilisation": 0.88, "gpu1.memory_utilisation": 0.12}
    assert levels(joules, env={"ROCR_VISIBLE_DEVICES": "1"}) == pytest.approx(expected)


def test_each_die_has_its_own_levels_and_a_module_its_own_name(joules, amd):
    gpus = [*amd.mi250x((0xC1, 0xC6), 200), amd.mi300a(1, 0, 300)]
    for number, gpu in enumerate(gpus):
        Keys(gpu.hwmon).set(temp2_input=50000 + 1000 * number)
    expected = {"gpu0.temperature": 50, "gpu1.temperature": 51, "module0.temperature": 52}
    assert levels(joules) == pytest.approx(expected)
