"""Kernels from the stand-ins for CUDA and CUPTI, and NVIDIA's own CUPTI without a driver."""

import csv
import sys
import textwrap
from importlib.metadata import distribution

import pytest
from injected import calls, said, unfinished
from scripted import BUILT, Driver
from support import regions

INSUFFICIENT_PRIVILEGES = 35
REAL_CUPTI = distribution("nvidia-cuda-cupti").locate_file("nvidia/cu13/lib/libcupti.so.13")

# A kernel's times are in seconds from `zero`, and it is told of once it has ended.
PROGRAM = """
import os, time
from ctypes import CDLL, CFUNCTYPE, c_double
{before}
assert CDLL("libcuda.so.1").cuInit(0) == 0
cupti = CDLL("{built}/current/libcupti.so.13")
zero = time.monotonic()

def kernel(name, start, end, device=0, stream=7):
    time.sleep(max(zero + end - time.monotonic(), 0))
    times = c_double(zero + start), c_double(end and zero + end)
    cupti.standin_add_kernel(name.encode(), device, stream, *times)
"""


@pytest.fixture
def driver(joules, tmp_path):
    driver = Driver(tmp_path)
    driver.card(100)
    joules.environment |= driver.environment()
    return driver


@pytest.fixture
def run(joules, driver):
    def run(body, *options, before="", **keywords):
        program = PROGRAM.format(before=before, built=BUILT) + textwrap.dedent(body)
        return joules.run(*options, sys.executable, "-c", program, **keywords)

    return run


def seconds(summary):
    return {path: region["seconds"] for path, region in regions(summary).items()}


def test_kernels_that_come_late_and_out_of_order_keep_their_times(run, joules):
    summary = run(
        """
        import random
        order = list(range(6000))
        random.Random(1).shuffle(order)
        for i in order:
            kernel("even" if i % 2 == 0 else "odd", i * 5e-5, i * 5e-5 + (1 + i % 2) * 2e-5)
        time.sleep(0.3)
        kernel("long", 0, 0.4, stream=8)
        """,
        "--record=r",
    )
    assert calls(summary) == {"gpu0": 6001, "gpu0/even": 3000, "gpu0/odd": 3000, "gpu0/long": 1}
    expected = {"gpu0": 0.4, "gpu0/even": 0.06, "gpu0/odd": 0.12, "gpu0/long": 0.4}
    assert seconds(summary) == pytest.approx(expected, rel=0.01)
    assert seconds(joules.report("r")) == seconds(summary)
    assert not unfinished(summary)
    assert "CUDA" not in said(summary)


def test_kernels_lie_on_the_hosts_clock_and_on_their_streams_lanes(run, joules):
    body = """
        import nvtx
        time.sleep(0.1)
        before = time.monotonic() - zero
        nvtx.mark("now")
        after = time.monotonic() - zero
        kernel("before", 0, before - 1e-3)
        kernel("beside", 0.01, 0.02, stream=13)
        kernel("overlapping", 0.03, 0.04)
        kernel("after", after + 1e-3, after + 0.01)
        """
    run(body, "--record=r")
    joules("export", "r", "-f", "csv", "-o", "r.csv")
    with (joules.directory / "r.csv").open() as file:
        rows = {row["name"].removeprefix("gpu0/"): row for row in csv.DictReader(file)}
    mark = float(rows["now"]["start_seconds"])
    assert float(rows["before"]["end_seconds"]) < mark < float(rows["after"]["start_seconds"])
    lanes = [rows[name]["thread"] for name in ("after", "before", "beside", "overlapping")]
    assert lanes[0] == lanes[1]
    assert len(set(lanes)) == 3
    joules("export", "r", "-f", "perfetto", "-o", "r.pftrace")
    assert b"stream 13" in (joules.directory / "r.pftrace").read_bytes()


def test_a_gpu_is_named_as_its_channel_and_not_as_cuda_numbers_it(run, driver):
    driver.card(100)
    driver.card(100)
    driver.set(cuda_card=1)
    body = "kernel('k', 0, 0.01); kernel('k', 0, 0.02, device=1)"
    expected = {"gpu1": 0.01, "gpu1/k": 0.01, "gpu2": 0.02, "gpu2/k": 0.02}
    assert seconds(run(body)) == pytest.approx(expected, rel=0.01)
    assert calls(run(body, "-s", "estimate"))[f"{driver.cards[2].uuid}/k"] == 1


def test_names_are_demangled(run, joules):
    symbols = ["_Z5saxpyifPfS_", "_ZN2at6native6reduceILi512EdEEvT0_", "plain", "_Zbroken"]
    summary = run(f"for name in {symbols}: kernel(name, 0, 0.001)")
    names = joules.execute("c++filt", *symbols).stdout.splitlines()
    assert "saxpy(int, float, float*, float*)" in names
    assert set(calls(summary)) == {"gpu0", *(f"gpu0/{name}" for name in names)}


def test_the_exit_brings_what_cupti_still_holds_but_that_of_a_fork_does_not(run, driver):
    driver.set(cupti_holds=1)
    summary = run("kernel('k', 0, 0.01); os.fork() and os.wait()")
    assert calls(summary) == {"gpu0": 1, "gpu0/k": 1}
    assert "CUDA" not in said(summary)


def test_a_process_that_skips_its_exit_handlers_is_reported(run, driver, joules):
    driver.set(cupti_holds=1)
    summary = run("kernel('k', 0, 0.01); os._exit(0)", "--record=r")
    assert "last kernels may be missing" in said(summary)
    assert "last kernels may be missing" in said(joules.report("r"))


def test_dropped_records_are_reported(run):
    summary = run("kernel('k', 0, 0.01); cupti.standin_drop_kernels(17)")
    assert summary["dropped_events"] == 17
    assert "CUPTI dropped the records of 17 CUDA kernels" in said(summary)


def test_a_kernel_without_times_is_reported(run):
    summary = run("kernel('done', 0, 0.01); kernel('running', 0.01, 0)")
    assert calls(summary) == {"gpu0": 1, "gpu0/done": 1}
    assert "1 CUDA kernels are missing" in said(summary)


def test_a_step_of_the_wall_clock_misplaces_no_kernel(run, driver):
    driver.set(cupti_holds=1)
    body = f"""
        kernel("before", 0.1, 0.2)
        os.system("echo -1 cupti_clock_step 0.05 >>{driver.script}")
        """
    summary = run(body)
    assert calls(summary) == {}
    assert "clock was set" in said(summary)


PROFILER = """
nothing = CFUNCTYPE(None)(lambda: None)
CDLL("libcupti.so.13").cuptiActivityRegisterCallbacks(nothing, nothing)
"""


def test_a_profiler_that_came_first_keeps_cupti(run):
    assert "another tool in the program is using CUPTI" in said(run("", before=PROFILER))


def test_a_profiler_that_takes_cupti_over_is_reported(run, driver):
    driver.set(cupti_holds=1)
    summary = run("kernel('k', 0, 0.01)" + PROFILER + "cupti.cuptiActivityFlushAll(1)")
    assert "CUPTI did not hand over all its records" in said(summary)


def test_the_cupti_that_the_process_has_is_used(run, driver):
    driver.set(cuda_version=10000)
    summary = run("kernel('k', 0, 0.01)", before="CDLL('libcupti.so.13')")
    assert calls(summary) == {"gpu0": 1, "gpu0/k": 1}


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"cuda_version": 10000}, "no libcupti.so that suits the driver"),
        ({"cupti_enable": INSUFFICIENT_PRIVILEGES}, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ({"cupti_version": 140000}, "knows those of CUDA 11 to 13"),
    ],
    ids=["absent", "refused", "unknown"],
)
def test_without_cupti_the_run_goes_on_and_says_why(run, driver, keys, reason):
    driver.set(**keys)
    summary = run("kernel('k', 0, 0.01)")
    assert calls(summary) == {}
    assert summary["total"]["joules"] is not None
    [note] = [note for note in summary["notes"] if "CUDA kernels are not recorded" in note]
    assert reason in note


def test_nvidias_cupti_refuses_a_driver_that_is_not_real(run):
    summary = run("", before=f"CDLL('{REAL_CUPTI}')")
    assert "CUDA kernels are not recorded: cannot" in said(summary)
    assert "CUPTI error" in said(summary)
