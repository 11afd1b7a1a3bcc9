"""The loads: that they work when their logged edges say so, and on the device that was named."""

import signal
from itertools import pairwise
from pathlib import Path

import pytest
from rigged import FEW_CPUS, complaint, on_cpus, opened, survey, values

WAVE = "pace:0:50 rest:50 burn:400 rest:250 burn:400 rest:250"


def assert_cpu_time_follows_the_edges(result, threads):
    """The kernel's account of CPU time is the witness."""
    steps = result["steps"]
    used = [after["cpu_seconds"] - before["cpu_seconds"] for before, after in pairwise(steps)]
    burns = zip(steps[1::2], result["bursts"], used[::2], used[1::2], strict=True)
    for step, (start, end), busy_seconds, resting_seconds in burns:
        assert step["start"] <= start < end <= step["end"]
        assert end >= step["start"] + 0.35
        assert 4 * resting_seconds < busy_seconds < (end - start) * threads * 1.1 + 0.05


def test_the_cpu_load_works_between_its_edges_and_only_then(joules, zone):
    result = survey(joules, "cpu", WAVE)
    assert_cpu_time_follows_the_edges(result, max(len(FEW_CPUS) - 1, 1))


def test_the_cpu_load_has_a_thread_on_each_allowed_cpu_but_one(joules, zone):
    with opened(joules, "cpu", "burn:60000") as process:
        tasks = Path(f"/proc/{process.pid}/task").glob("*/status")
        lists = [path.read_text().split("Cpus_allowed_list:")[1].split()[0] for path in tasks]
    pinned = {int(cpus) for cpus in lists if cpus.isdigit()}
    assert pinned == set(FEW_CPUS[1:] or FEW_CPUS)


def test_a_load_that_shares_its_cpu_says_so(joules, zone):
    cpu = FEW_CPUS[:1]
    with joules.start(*on_cpus(cpu), "sh", "-c", "while :; do :; done") as rival:
        try:
            result = survey(joules, "cpu", "burn:1200", cpus=cpu)
        finally:
            rival.kill()
    assert result["load"] == "1 thread"
    assert "the wave was not clean" in "".join(result["notes"])


def test_a_burst_that_is_empty_or_over_is_left_out(joules, zone):
    result = survey(joules, "cpu", "burn:0 burn:-50 rest:30")
    assert result["bursts"] == []
    assert result["steps"][2]["end"] - result["steps"][2]["start"] >= 0.03


def test_the_opencl_load_works_between_its_edges_and_only_then(joules, zone, pocl):
    result = survey(joules, "opencl0", WAVE)
    assert result["load"].startswith("OpenCL on ")
    assert_cpu_time_follows_the_edges(result, 1.2)


def test_the_cuda_load_draws_power_between_its_edges_and_only_then(joules, nvidia):
    card = nvidia.card(80, load_watts=420, rests=1)
    result = survey(joules, "gpu0", WAVE)
    assert result["load"] == "CUDA on NVIDIA H100 80GB HBM3"
    steps = [line.split() for line in nvidia.script.read_text().splitlines() if " step " in line]
    times = [float(step[2]) for step in steps]
    kernels = zip(times[::2], times[1::2], strict=True)
    kernels = [(start, end) for start, end in kernels if start > result["steps"][0]["start"]]
    bursts = result["bursts"]
    assert len(bursts) == 2
    for start, end in kernels:
        assert any(first - 1e-5 <= start and end <= last + 1e-5 for first, last in bursts)
    busy_seconds = sum(end - start for start, end in kernels)
    assert busy_seconds > 0.6 * sum(end - start for start, end in bursts)
    assert 4 < len(kernels) < 800, "the time of a round was not learnt"
    assert set(values(result["mechanisms"]["gpu0.instant"])) == {80, 500}
    assert card.calls("cuda_retain") == card.calls("cuda_release") == 1


@pytest.mark.parametrize("library", ["current", "old"])
def test_a_card_has_the_number_of_its_channels_and_not_cuda_s(joules, nvidia, library):
    """The old library tells no PCI address."""
    joules.environment["LD_LIBRARY_PATH"] = ":".join(
        nvidia.environment(name)["LD_LIBRARY_PATH"] for name in (library, "current")
    )
    cards = [nvidia.card(80), nvidia.card(80), nvidia.card(80)]
    nvidia.set(cuda_card=1)
    result = survey(joules, "gpu2")
    assert result["mechanisms"]["gpu2"]["id"] == cards[2].uuid
    assert [card.calls("cuda_retain") for card in cards] == [0, 0, 1]
    assert survey(joules, "-")["device"] == "gpu1"
    assert "CUDA has gpu1 (NVIDIA H100 80GB HBM3), gpu2 (" in complaint(joules, "gpu0")


@pytest.mark.parametrize("nvml_status", [0, 9], ids=["with NVML", "without"])
def test_cards_that_the_job_cannot_see_are_counted(joules, machine, zone, nvidia, nvml_status):
    for driver, bus in ("amdgpu", "03"), ("nvidia", "0a"), ("nvidia", "c1"):
        machine.write(f"sys/bus/pci/drivers/{driver}/0000:{bus}:00.0")
    nvidia.card(80, bus=0xC1)
    nvidia.set(init=nvml_status)
    assert survey(joules, "gpu2")["device"] == "gpu2"


def test_without_a_gpu_the_default_is_the_cpu_even_if_opencl_runs_on_it(joules, zone, nvidia, pocl):
    nvidia.set(cuda_init=100)
    result = survey(joules, "-")
    assert (result["device"], result["notes"]) == ("cpu", [])


def test_a_gpu_that_fails_is_passed_over_with_a_note_unless_it_was_named(joules, zone, nvidia):
    card = nvidia.card(80)
    nvidia.set(cuda_synchronize=719)
    result = survey(joules, "-")
    assert result["device"] == "cpu"
    assert "through CUDA: cannot finish the kernel: CUDA error 719" in result["notes"][0]
    assert "gpu0: cannot finish the kernel: CUDA error 719" in complaint(joules, "gpu0")
    assert card.calls("cuda_release") == 2


def test_a_gpu_that_fails_in_a_burst_ends_it(joules, nvidia):
    nvidia.card(80)
    with opened(joules, "gpu0", "burn:60000") as process:
        nvidia.set(cuda_synchronize=719)
        assert "CUDA error 719" in process.communicate(timeout=30)[1]
        assert process.returncode == 1


@pytest.mark.parametrize("name", ["gpu", "gpu-1", "gpu0x", "cpu0", "opencl", "", "gpu99999999999"])
def test_an_unknown_device_lists_the_forms(joules, name):
    message = complaint(joules, name, status=2)
    assert f"unknown device '{name}'; a device is cpu, gpu0, opencl0 or sim" in message


def test_a_missing_opencl_driver_is_named(joules):
    assert "opencl0: OpenCL has no device; install" in complaint(joules, "opencl0")


def test_a_missing_opencl_device_lists_the_others(joules, pocl):
    assert "opencl7: OpenCL has only opencl0 (" in complaint(joules, "opencl7")


@pytest.mark.parametrize("device", ["cpu", "gpu0", "opencl0"])
def test_an_interrupt_ends_a_long_burst(joules, zone, nvidia, pocl, device):
    """PoCL's compiler installs signal handlers of its own."""
    nvidia.card(80)
    with opened(joules, device, "burn:600000") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
