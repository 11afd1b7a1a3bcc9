"""The plug-ins for Score-P and VampirTrace, loaded as those tools load them."""

import itertools
import math
import re
from dataclasses import dataclass, field

import pytest
from nvml.scripted import Driver
from support import AS_USER, BUILD, FORKS_WITH_THREADS, PROGRAMS, SANITIZED

LIBRARIES = {"scorep": "libjoules_plugin.so", "vampirtrace": "libjoulesvt.so"}
both = pytest.mark.parametrize("tool", LIBRARIES)


@dataclass
class Trace:
    errors: str
    rate: float
    rows: dict = field(default_factory=dict)

    @property
    def names(self):
        return [row[0] for row in self.rows.get("metric", [])]

    def points(self, name):
        """Seconds from the beginning, and values. Their ticks must be fit for a trace."""
        begin, end = int(self.rows["begin"][-1][0]), int(self.rows["end"][-1][0])
        rows = [(int(t), float(v)) for n, t, v in self.rows.get("sample", []) if n == name]
        ticks = [tick for tick, _ in rows]
        assert ticks == sorted(set(ticks))
        assert all(begin <= tick <= end for tick in ticks)
        return [((tick - begin) / self.rate, value) for tick, value in rows]

    def joules(self, source):
        return self.points(f"{source}/energy")[-1][1]

    def area(self, source):
        steps = itertools.pairwise(self.points(f"{source}/power"))
        return sum((end - start) * watts for (start, _), (end, watts) in steps)


@pytest.fixture
def trace(joules):
    def trace(tool, tokens, program="sleep 0.1", role="", rate=2.4e9, env=None, through=()):
        env = {
            "LD_LIBRARY_PATH": str(BUILD),
            "SCOREP_METRIC_PLUGINS": "joules_plugin",
            "SCOREP_METRIC_JOULES_PLUGIN": ",".join(tokens.split()),
            "VT_PLUGIN_CNTR_METRICS": ":".join(f"joulesvt_{token}" for token in tokens.split()),
            # Too large for a double or a signed integer to hold.
            "TICKS_AT_START": str(2**63 + 2**62 + 1),
            "TICKS_A_SECOND": str(rate),
        } | (env or {})
        loader = PROGRAMS / "tracers/tracer_loader"
        result = joules.execute(*through, loader, tool, program, role, env=env)
        found = Trace(result.stderr, rate)
        for kind, *row in (line.split("\t") for line in result.stdout.splitlines()):
            found.rows.setdefault(kind, []).append(row)
        return found

    return trace


@pytest.fixture
def server(machine):
    machine.zone("intel-rapl:0", "package-0", watts=100)
    machine.zone("intel-rapl:0:0", "core", watts=70)
    machine.zone("intel-rapl:0:1", "dram", watts=20)
    machine.zone("intel-rapl:1", "package-1", watts=50)


def use(counter, joules):
    """A program that moves the counter by itself, so that the figure holds under any load."""
    steps = (counter.start_uj + step * 10**6 for step in range(1, joules + 1))
    return "; ".join(f"sleep 0.02; {counter.setter(uj % counter.range_uj)}" for uj in steps)


@pytest.mark.parametrize(
    ("tool", "plugin", "power", "energy"),
    [
        ("scorep", ["1", "2", "3"], "5 2 1 0", "0 2 1 0"),
        ("vampirtrace", ["2", "2", "2"], str(0b1000010010), str(0b1000000101)),
    ],
)
def test_it_declares_asynchronous_doubles_for_each_host(trace, server, tool, plugin, power, energy):
    found = trace(tool, "cpu0")
    assert found.rows["plugin"] == [plugin]
    declared = [row[:3] for row in found.rows["metric"]]
    assert declared == [["cpu0/power", "W", power], ["cpu0/energy", "J", energy]]


@both
def test_channels_and_their_total_have_the_known_power(trace, server, tool):
    found = trace(tool, "*", "sleep 1")
    for source, watts in {"cpu0": 100, "cpu0.cores": 70, "dram0": 20, "total": 170}.items():
        energy = found.points(f"{source}/energy")
        assert energy[0][1] == 0
        assert [value for _, value in energy] == sorted(value for _, value in energy)
        assert energy[-1][1] / (energy[-1][0] - energy[0][0]) == pytest.approx(watts, rel=0.1)
        assert found.area(source) == pytest.approx(found.joules(source), rel=0.05)
    parts = sum(found.joules(source) for source in ("cpu0", "cpu1", "dram0"))
    assert found.joules("total") == pytest.approx(parts)


@both
def test_a_wrap_loses_nothing(trace, machine, tool):
    counter = machine.zone("intel-rapl:0", "package-0", range_uj=10**11, start_uj=10**11 - 4500000)
    found = trace(tool, "cpu0", use(counter, 10) + "; sleep 0.03")
    assert found.joules("cpu0") == pytest.approx(10)
    assert all(watts > 0 for _, watts in found.points("cpu0/power"))


def test_a_counter_that_never_moves_is_unknown(trace, machine):
    machine.zone("intel-rapl:0", "package-0")
    found = trace("scorep", "cpu0")
    assert math.isnan(found.joules("cpu0"))
    assert math.isnan(found.area("cpu0"))
    assert "cpu0: the trace has NaN" in found.errors


def test_the_total_joins_sensors_that_update_at_different_times(trace, machine, joules):
    machine.zone("intel-rapl:0", "package-0", watts=100)
    (joules.directory / "watts").write_text("30\n")
    sensors = {"JOULES_SENSORS": "rapl file:path=watts,unit=W,name=gpu0"}
    found = trace("scorep", "*", "sleep 0.5", env=sensors)
    assert {round(watts, 6) for _, watts in found.points("gpu0/power")} == {30}
    assert found.joules("total") == pytest.approx(found.joules("cpu0") + found.joules("gpu0"))
    assert found.area("total") == pytest.approx(found.area("cpu0") + found.area("gpu0"), rel=0.05)
    assert "cpu0 + gpu0" in found.rows["metric"][-1][3]


@pytest.mark.parametrize("rate", [50, 1e6, 3.7e9])
def test_a_change_of_power_stands_at_its_time_on_any_clock(trace, joules, rate):
    (joules.directory / "watts").write_text("100\n")
    sensors = {"JOULES_SENSORS": "file:path=watts,unit=W,name=node"}
    program = "sleep 0.3; echo 300 1<>watts; sleep 0.6"
    points = trace("scorep", "node", program, rate=rate, env=sensors).points("node/power")
    change = next(seconds for seconds, watts in points if watts > 200)
    assert change > 0.25
    assert points[-1][0] - change > 0.4
    assert (points[0][1], points[-1][1]) == pytest.approx((100, 300))


@both
def test_a_gap_is_not_zero_watts(trace, joules, tool):
    (joules.directory / "watts").write_text("100\n")
    sensors = {"JOULES_SENSORS": "file:path=watts,unit=W,name=node"}
    program = "sleep 0.2; echo bad 1<>watts; sleep 1.5; echo 100 1<>watts; sleep 0.2"
    found = trace(tool, "node total", program, env=sensors)
    for source in "node", "total":
        power, energy = found.points(f"{source}/power"), found.points(f"{source}/energy")
        assert {round(watts, 6) for _, watts in power if not math.isnan(watts)} == {100}
        assert [math.isnan(v) for _, v in power] == [math.isnan(v) for _, v in energy]
        steps = itertools.pairwise(power)
        unknown = sum(end - start for (start, _), (end, watts) in steps if math.isnan(watts))
        assert unknown > 1.3
        observed = power[-1][0] - power[0][0] - unknown
        assert found.joules(source) == pytest.approx(100 * observed, rel=0.1)
    assert found.errors.count("node: the trace has NaN") == 1


@both
@pytest.mark.parametrize(
    ("tokens", "names"),
    [
        ("total", "total/power total/energy"),
        ("dram0/energy cpu?/power", "dram0/energy cpu0/power cpu1/power"),
        ("cpu1/power cpu1 *1", "cpu1/power cpu1/energy"),
    ],
)
def test_selection(trace, server, tool, tokens, names):
    found = trace(tool, tokens)
    assert found.names == names.split()
    assert all(found.points(name) for name in found.names)


@both
@pytest.mark.parametrize("token", ["gpu7", "gpu*", "cpu0/volts", "nonsense", "x" * 200])
def test_an_unknown_channel_is_said_and_the_rest_is_traced(trace, server, tool, token):
    found = trace(tool, f"{token} cpu1")
    assert f"no metric matches '{token}" in found.errors
    assert "cpu1, " in found.errors
    assert {row[0] for row in found.rows["sample"]} == {"cpu1/power", "cpu1/energy"}


@both
def test_an_unreadable_sensor_is_said_and_marks_the_total(trace, machine, tool):
    machine.zone("intel-rapl:0", "package-0", watts=100)
    machine.zone("intel-rapl:0:0", "dram").path.chmod(0)
    found = trace(tool, "total/power", through=AS_USER)
    assert found.names == ["total/power (partial)"]
    assert found.points("total/power (partial)")
    assert "MISSING: dram" in found.errors
    assert "intel-rapl:0:0/energy_uj" in found.errors


def test_a_gpu_that_is_hidden_from_the_rank_marks_the_total(trace, server, tmp_path):
    driver = Driver(tmp_path)
    driver.card(80)
    driver.card(300)
    env = driver.environment() | {"CUDA_VISIBLE_DEVICES": "0"}
    env["LD_LIBRARY_PATH"] += f":{BUILD}"
    found = trace("scorep", "total/power gpu1", "sleep 1", env=env)
    assert found.names == ["total/power (partial)", "gpu1/power", "gpu1/energy"]
    assert "gpu1 is hidden" in found.errors
    seconds = found.points("gpu1/energy")[-1][0] - found.points("gpu1/energy")[0][0]
    assert found.joules("gpu1") / seconds == pytest.approx(300, rel=0.2)


@both
def test_the_estimate_is_labelled(trace, machine, tool):
    found = trace(tool, "total/energy cpu/power")
    assert found.names == ["total/energy (estimated)", "cpu/power (estimated)"]
    assert all(found.points(name) for name in found.names)
    assert "estimated, not measured" in found.errors


@both
@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("JOULES_SENSORS", "file:path=absent,unit=W", "absent"),
        ("JOULES_INTERVAL", "soon", "JOULES_INTERVAL"),
        ("TMPDIR", "/absent", "TMPDIR"),
        ("TICKS_A_SECOND", "0", "clock did not advance"),
    ],
)
def test_a_failure_is_said_and_the_program_runs(trace, server, tool, variable, value, message):
    found = trace(tool, "total cpu0", "echo ran >&2", env={variable: value})
    assert message in found.errors
    assert "ran\n" in found.errors
    assert "sample" not in found.rows


def test_the_interval_applies(trace, server):
    usual = trace("scorep", "cpu0", "sleep 0.6").points("cpu0/power")
    slow = trace("scorep", "cpu0", "sleep 0.6", env={"JOULES_INTERVAL": "250ms"})
    points = slow.points("cpu0/power")
    assert len(points) <= 4 + points[-1][0] / 0.25 < len(usual)


def test_only_the_responsible_rank_samples(trace, server):
    threads = "cat /proc/$PPID/task/*/comm >&2"
    first = trace("scorep", "total", threads + "; sleep 0.1", role="first-rank")
    other = trace("scorep", "total", threads, role="other-rank")
    assert first.joules("total") > 0
    assert "joules" in first.errors
    assert other.names == first.names
    assert "joules" not in other.errors


def test_plain_names_keep_other_ranks_from_the_sensors(trace):
    broken = {"JOULES_SENSORS": "file:path=absent,unit=W"}
    assert trace("scorep", "meter0 cpu0/power", role="other-rank", env=broken).errors == ""
    assert "absent" in trace("scorep", "meter*", role="other-rank", env=broken).errors


def test_the_program_may_exit_in_another_thread(trace, server):
    assert trace("scorep", "total", role="exits-in-thread").joules("total") > 0


@both
def test_a_forked_child_neither_reports_nor_stops_the_measurement(trace, machine, tool):
    counter = machine.zone("intel-rapl:0", "package-0")
    found = trace(tool, "cpu0", use(counter, 10), role="forks", env=FORKS_WITH_THREADS)
    assert "child" not in found.rows
    assert found.joules("cpu0") == pytest.approx(10)


def test_settings_that_leave_score_p_without_samples_are_said(trace, server):
    assert "SCOREP_ENABLE_TRACING=true" in trace("scorep", "total", role="profiles").errors
    assert "SCOREP_METRIC_JOULES_PLUGIN=" in trace("scorep", "").errors
    assert "SCOREP_" not in trace("scorep", "total").errors


@pytest.mark.parametrize(
    ("tool", "entry"),
    [("scorep", "SCOREP_MetricPlugin_joules_plugin_get_info"), ("vampirtrace", "get_info")],
)
def test_it_is_installed_exports_its_entry_and_needs_only_libc(joules, tool, entry):
    joules.execute("cmake", "--install", BUILD / "integrations/tracers", "--prefix", "prefix")
    (library,) = joules.directory.glob(f"prefix/lib*/**/{LIBRARIES[tool]}")
    assert joules.execute("nm", "-Dj", "--defined-only", library).stdout.split() == [entry]
    needed = re.findall(r"NEEDED +lib(\w+)", joules.execute("objdump", "-p", library).stdout)
    assert set(needed) <= {"c", "dl", "pthread", *(("asan", "ubsan", "tsan") if SANITIZED else ())}
    assert "strtok" not in re.findall(r"\w+", joules.execute("nm", "-Du", library).stdout)
