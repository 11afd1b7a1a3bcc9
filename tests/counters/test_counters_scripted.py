"""run --counters on kernels and CPUs that perf_standin.c acts out."""

import errno

import pytest
from recorded import Recorded
from support import PROGRAMS

CYCLES, FAULTS, SWITCHES = "0-0", "1-2", "1-3"
# The PMU's type stands in the upper half of the configuration.
BIG_CYCLES, LITTLE_CYCLES = "0-400000000", "0-a00000000"


def setter(counter, value, enabled_ns=1000, running_ns=1000):
    return f"printf '%20d %20d %20d' {value} {enabled_ns} {running_ns} 1<>{counter}"


@pytest.fixture
def scripted(joules, machine):
    machine.zone("intel-rapl:0", "package-0", watts=50)

    def run(names, present, *commands, options=(), **settings):
        for counter in present:
            (joules.directory / counter).write_text("0 0 0")
        env = {key: str(value) for key, value in settings.items()} | {
            "LD_PRELOAD": str(PROGRAMS / "counters/libperf_standin.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        script = "; ".join(commands)
        return Recorded(joules, "--counters", names, *options, "sh", "-c", script, env=env)

    return run


@pytest.fixture
def hybrid(machine):
    machine.write("sys/bus/event_source/devices/cpu_core", type=4, cpus="0-15")
    machine.write("sys/bus/event_source/devices/cpu_atom", type=10, cpus="16-23")
    machine.write("sys/bus/event_source/devices/uncore_imc_0", type=11, cpumask="0")


def test_a_multiplexed_counter_is_recorded_raw_and_reported_scaled(scripted):
    step = setter(CYCLES, 500, 4000, 1000)
    run = scripted("cycles", [CYCLES], step, options=["--repeat", "2"])
    assert run.readings("cycles")[-1][1:] == (1000, 8000, 2000)
    assert run.reported("cycles")["value"] == pytest.approx(2000)
    assert run.reported("cycles")["running"] == pytest.approx(0.25)


def test_a_counter_that_never_had_its_turn_is_unknown(scripted):
    run = scripted("cycles", [CYCLES], setter(CYCLES, 0, 4000, 0))
    assert run.reported("cycles")["value"] is None


@pytest.mark.usefixtures("hybrid")
def test_both_kinds_of_core_add_up_and_neither_is_scaled(scripted):
    steps = setter(BIG_CYCLES, 900, 4000, 3000), setter(LITTLE_CYCLES, 100, 4000, 1000)
    run = scripted("cycles", [BIG_CYCLES, LITTLE_CYCLES], *steps, options=["-i", "60s"])
    assert run.readings("cycles")[-1][1:] == (1000, 4000, 4000)
    assert run.reported("cycles")["value"] == pytest.approx(1000)


@pytest.mark.usefixtures("hybrid")
def test_one_kind_of_core_never_passes_for_all(scripted):
    present = [CYCLES, BIG_CYCLES, "4-c0", FAULTS]
    run = scripted("cycles,r00c0,faults", present, setter("4-c0", 5), setter(FAULTS, 7))
    assert "not every kind of core" in run.refusals()["cycles"]
    assert "only one kind of core" in run.metrics["r00c0"]["note"]
    assert run.count("faults") == 7 and not run.metrics["faults"].get("note")


def test_a_counter_that_the_machine_lacks_is_told_from_a_misspelt_one(scripted):
    refusals = scripted("cycles,cylces", [], "true").refusals()
    assert "this machine lacks it" in refusals["cycles"]
    assert "spelling" in refusals["cylces"]


def test_in_user_mode_nothing_silently_counts_0(scripted):
    names = "cycles,cycles:u,cycles:k,cs,instructions"
    run = scripted(names, [CYCLES, SWITCHES], setter(CYCLES, 5), PERF_DENY_KERNEL=errno.EACCES)
    assert "user mode only" in run.metrics["cycles"]["note"]
    assert not run.metrics["cycles:u"].get("note")
    assert list(run.metrics) == ["cycles", "cycles:u"]
    assert all("perf_event_paranoid=1" in run.refusals()[name] for name in ("cs", "cycles:k"))
    assert "this machine lacks it" in run.refusals()["instructions"]


@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOSYS])
def test_a_containers_filter_is_named(scripted, code):
    assert "in a container" in scripted("cs", [SWITCHES], "true", PERF_DENY=code).refusals()["cs"]


def test_a_command_that_cannot_be_followed_is_unknown_and_not_0(scripted):
    run = scripted("faults", [FAULTS], "sleep 0.05", PERF_DENY_OTHERS=errno.EACCES)
    assert run.reported("faults")["value"] is None
    assert "cannot follow" in " ".join(run.summary["notes"])


def test_slow_counters_leave_power_its_ticks(scripted):
    commands = setter(CYCLES, 5), "sleep 0.6"
    run = scripted("cycles", [CYCLES], *commands, options=["-i", "1ms"], PERF_READ_US=20000)
    start_ns, end_ns = run.spans[1]
    ticks = [time for time in run.power_times if start_ns < time < end_ns]
    assert len(ticks) > 5 * len(run.readings("cycles")) > 15
    assert run.count("cycles") == 5
