"""Clock, temperature and throttle reasons from the files of i915 and xe."""

import pytest


def levels(joules, **options):
    summary = joules.run("--record", "run.joules", "sleep", "0.2", **options)
    return {metric["name"]: metric["value"] for metric in summary["metrics"]}


def test_a_card_of_xe(joules, machine, intel):
    gpu, *_ = intel.arc_b580("0000:03:00.0")
    machine.write(gpu.path / "tile0/gt0/freq0", act_freq=2850)
    machine.write(gpu.path / "tile0/gt1/freq0", act_freq=1200)
    machine.write(gpu.path / "tile0/gt0/freq0/throttle", reason_pl1=1, reason_thermal=0)
    machine.write(gpu.chip("xe"), temp2_input=58000)
    expected = {"gpu0.clock": 2.85e9, "gpu0.temperature": 58}
    expected |= {"gpu0.throttle.pl1": 1, "gpu0.throttle.thermal": 0}
    assert levels(joules) == pytest.approx(expected)


def test_of_i915_only_the_jobs_tile_is_recorded(joules, machine, intel):
    for number, address in enumerate(["0000:18:00.0", "0000:42:00.0"]):
        gpu, *_ = intel.max_1550(address)
        for tile in 0, 1:
            files = {"rps_act_freq_mhz": 1000 + 100 * number + tile, "throttle_reason_pl2": tile}
            machine.write(gpu.path / f"drm/card{number}/gt/gt{tile}", **files)
    env = {"ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE", "ZE_AFFINITY_MASK": "1.1"}
    assert levels(joules, env=env) == pytest.approx({"gpu1.clock": 1101e6, "gpu1.throttle.pl2": 1})
