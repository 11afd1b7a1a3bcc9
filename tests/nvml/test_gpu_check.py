"""scripts/gpu-check from its packed folder, with stand-ins for NVML, CUDA and nvidia-smi."""

import json
import os
import re
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from scripted import LEVELS, NOT_SUPPORTED
from support import BUILD, SOURCE, Joules

SCRIPT = SOURCE / "scripts/gpu-check"
POLLING = [f"polling at {interval} ms" for interval in (1, 10, 100, 1000)]
MEANS = ["clock", "memory_clock", "temperature", "utilisation", "memory_utilisation"]


@pytest.fixture(scope="session")
def kit(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kit")
    Joules(directory, directory).execute(sys.executable, SCRIPT, "--pack", BUILD, "--kit", "packed")
    return (directory / "packed").rename(directory / "carried")


@pytest.fixture
def gpu_check(joules, nvml, kit, tmp_path):
    """Gives what gpu-check printed, and the verdict of each row."""
    path = [SOURCE / "tests/nvml/standin", Path(sys.executable).parent, os.environ["PATH"]]
    joules.environment |= {"PATH": ":".join(map(str, path)), "OUT": str(tmp_path / "out")}

    def run(*arguments, **options):
        process = joules.execute(kit / "gpu-check", *arguments, **options)
        results = tmp_path / "out/gpu-check.json"
        rows = json.loads(results.read_text())["rows"] if results.exists() else []
        return process.stdout + process.stderr, {row["check"]: row["verdict"] for row in rows}

    return run


def test_a_sound_card_passes(gpu_check, nvml, tmp_path):
    nvml.card(50)
    card = nvml.card(80, load_watts=420, **LEVELS)
    nvml.set(cuda_card=card.index)
    only = [f"--only={name}" for name in ("identity", "power", "polling", "levels")]
    text, verdicts = gpu_check(*only, "--seconds", "1", env={"CUDA_VISIBLE_DEVICES": "1"})
    checks = ["card in total", "power, idle", "power, loaded", "load raises power", *POLLING]
    checks += [*MEANS, "throttle reasons"]
    assert verdicts == dict.fromkeys(checks, "ok")
    assert f"NVIDIA H100 80GB HBM3, driver 580.00.00, {card.uuid}" in text
    assert "80.0 W nvidia-smi" in text
    assert "500.0 W nvidia-smi" in text
    assert (tmp_path / "out/gpu-check.txt").read_text() in text
    raw = json.loads((tmp_path / "out/gpu-check.json").read_text())["raw"]
    assert set(raw["power, loaded"]["nvidia_smi"]) == {500}
    assert card.calls("energy") > 200, "the fast intervals were not used"


def test_the_kit_assesses_the_card_that_cuda_uses(gpu_check, nvml, tmp_path):
    nvml.card(50)
    card = nvml.card(80, load_watts=420, rests=1, instant=NOT_SUPPORTED, usage=NOT_SUPPORTED)
    nvml.set(cuda_card=card.index)
    _, verdicts = gpu_check("--only", "assess", "--seconds", "2")
    assert verdicts == dict.fromkeys(
        ["gpu1 period", "gpu1.average period", "gpu1.average window"], "ok"
    )
    # The kit has just loaded the card to find it, which the first averages still remember.
    rated = json.loads((tmp_path / "out/gpu-check.json").read_text())["raw"]["assess"]["channels"]
    assert rated[1]["window_seconds"] == pytest.approx(1, rel=0.02)


def test_it_fails_if_the_assessment_sees_no_load(gpu_check, nvml):
    nvml.card(80)
    text, verdicts = gpu_check("--only", "assess", "--seconds", "0.1", status=1)
    assert verdicts == {"assess": "FAIL"}
    assert "joules assess failed with status 1" in text


def test_the_tune_check_tells_the_kernels_apart_and_changes_nothing(gpu_check, nvml):
    card = nvml.card(0, modelled=1, pm_enable=35)
    text, verdicts = gpu_check("--only", "tune", "--seconds", "1")
    checks = ["roofline", "tune by pm", "tune by gpm", "tune by utilisation"]
    assert [verdicts[check] for check in checks] == ["ok", "n/a", "ok", "ok"]
    assert "ERR_NVGPUCTRPERM" in text
    assert card.calls("set_clock") == card.calls("set_clock_free") == 0


def test_the_tune_check_fails_if_no_kernel_reaches_the_memorys_ceiling(gpu_check, nvml):
    nvml.card(0, modelled=1, knee_share=3, architecture=7, pm_enable=35)
    _, verdicts = gpu_check("--only", "tune", "--seconds", "0.1", status=1)
    assert verdicts["roofline"] == verdicts["tune by utilisation"] == "FAIL"


LATENCY_ROWS = ["latency kernel", "latency iteration", "latency band", "timer tick"]
LATENCY_ROWS += ["timing error", "timer drift"]


def test_the_latency_check_is_a_dry_run(gpu_check, nvml):
    nvml.card(50)
    card = nvml.card(80, **LEVELS, multiprocessors=8, tick_ns=1024)
    nvml.set(cuda_card=card.index)
    text, verdicts = gpu_check("--only", "latency")
    assert verdicts == dict.fromkeys(LATENCY_ROWS, "ok")
    assert "8 blocks at 1755 MHz" in text
    assert "1.024 us" in text
    assert '"dry_run": true' in text
    assert card.calls("set_clock") == card.calls("set_clock_free") == 0


def test_the_latency_check_fails_for_a_coarse_timer_that_runs_fast(gpu_check, nvml):
    nvml.card(80, multiprocessors=2, tick_ns=8192, drift_ppm=5000)
    _, verdicts = gpu_check("--only", "latency", status=1)
    assert verdicts["timer tick"] == verdicts["timer drift"] == verdicts["latency band"] == "FAIL"


KERNEL_ROWS = ["kernels differ", "kernels by name", "hot kernel, in turns", "cool kernel, in turns"]


def test_two_short_kernels_get_the_power_that_each_has_alone(gpu_check, nvml, joules):
    nvml.card(50)
    card = nvml.card(60, hot_watts=240, cool_watts=40)
    nvml.set(cuda_card=card.index, cuda_image="kernels.ptx")
    text, verdicts = gpu_check("--only", "kernels", "--seconds", "2", "--poll", "10ms")
    assert verdicts == dict.fromkeys(KERNEL_ROWS, "ok")
    regressed = [float(watts) for watts in re.findall(r"([\d.]+) W regressed", text)]
    assert regressed == pytest.approx([300, 100], rel=0.05)
    ptxas = distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    for architecture in "sm_50", "sm_90", "sm_120":
        joules.execute(ptxas, "--gpu-name", architecture, "--warning-as-error", "kernels.ptx")


@pytest.mark.parametrize(
    ("keys", "traced", "reason"),
    [
        ({"cuda_version": 10000}, "n/a", "no libcupti.so"),
        ({"cupti_enable": 35}, "FAIL", "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
    ],
    ids=["absent", "refused"],
)
def test_without_cupti_the_kernels_are_marked_and_a_cold_hot_one_fails(
    gpu_check, nvml, tmp_path, keys, traced, reason
):
    nvml.card(60, hot_watts=40, cool_watts=240)
    nvml.set(**keys)
    text, verdicts = gpu_check("--only", "kernels", "--seconds", "0.6", status=1)
    assert list(verdicts) == KERNEL_ROWS
    assert (verdicts["kernels differ"], verdicts["kernels by name"]) == ("FAIL", traced)
    assert reason in text
    raw = json.loads((tmp_path / "out/gpu-check.json").read_text())["raw"]
    marked = raw["kernels, marked"]["summary"]["regions"]
    assert [region["name"] for region in marked if region["calls"] > 10] == ["hot", "cool"]


def test_the_kit_holds_what_the_other_machine_may_lack(gpu_check, kit):
    libraries = [path.name for path in (kit / "lib").iterdir()]
    assert "libjansson.so.4" in libraries
    assert "libc.so.6" not in libraries


def test_it_fails_if_nvidia_smi_disagrees_or_the_load_does_nothing(gpu_check, nvml):
    nvml.card(80)
    arguments = ["--only", "power", "--seconds", "0.5"]
    _, verdicts = gpu_check(*arguments, status=1, env={"NVIDIA_SMI_GAIN": "3"})
    assert verdicts == dict.fromkeys(["power, idle", "power, loaded", "load raises power"], "FAIL")


def test_it_fails_if_the_levels_disagree_but_not_for_those_that_the_card_lacks(gpu_check, nvml):
    card = nvml.card(80, **LEVELS, rates=NOT_SUPPORTED)
    card.set(known_reasons=1)
    arguments = ["--only", "levels", "--seconds", "0.4"]
    _, verdicts = gpu_check(*arguments, status=1, env={"NVIDIA_SMI_GAIN": "2"})
    failed = dict.fromkeys([*MEANS[:3], "throttle reasons"], "FAIL")
    assert verdicts == failed | dict.fromkeys(MEANS[3:], "n/a")


@pytest.mark.parametrize(
    "keys", [{"counter_gain": 0.3}, {"frozen_mj": 5198685762204}], ids=["short", "frozen"]
)
def test_fault_20_it_fails_if_the_counter_disagrees_with_power(gpu_check, nvml, keys):
    nvml.card(80, load_watts=420, **keys)
    _, verdicts = gpu_check("--only", "polling", "--seconds", "0.4", status=1)
    assert verdicts == dict.fromkeys(POLLING, "FAIL")


def test_it_fails_if_joules_leaves_out_the_card_that_cuda_uses(gpu_check, nvml):
    nvml.card(80)
    nvml.card(80)
    _, verdicts = gpu_check("--only", "identity", status=1, env={"CUDA_VISIBLE_DEVICES": "1"})
    assert verdicts == {"card in total": "FAIL"}


def test_a_card_without_a_counter_is_not_held_to_one(gpu_check, nvml):
    nvml.card(80, energy=NOT_SUPPORTED)
    assert gpu_check("--only", "polling")[1] == {"polling": "n/a"}


def test_a_check_that_cannot_be_made_fails_and_the_next_is_made(gpu_check, nvml):
    nvml.card(80, energy=NOT_SUPPORTED, fields=NOT_SUPPORTED, usage=NOT_SUPPORTED)
    text, verdicts = gpu_check("--only", "polling", "--only", "identity", status=1)
    assert verdicts == {"polling": "FAIL", "card in total": "FAIL"}
    assert "gpu0 is present, but cannot read" in text


@pytest.mark.parametrize(
    ("call", "message"),
    [("cuda_init", "start the driver"), ("cuda_synchronize", "finish the kernel")],
)
def test_it_says_why_the_load_failed(gpu_check, nvml, call, message):
    nvml.card(80)
    nvml.set(**{call: 100})
    assert f"cannot {message}: CUDA error 100" in gpu_check(status=1)[0]


def test_it_says_how_to_get_what_is_missing(joules):
    def complaint(*arguments):
        return joules.execute(sys.executable, SCRIPT, "--kit", "kit", *arguments, status=1).stderr

    assert "--pack" in complaint()
    assert "make test-build" in complaint("--pack", "unbuilt")
