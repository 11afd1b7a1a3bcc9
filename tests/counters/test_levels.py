"""Clocks and temperatures of simulated CPUs."""

import pytest
from recorded import Recorded
from support import PROGRAMS


def add_cpus(machine, *cpus):
    """From (package, kHz) pairs. Gives the files of the clocks."""
    files = []
    for number, (package, clock_khz) in enumerate(cpus):
        cpu = f"sys/devices/system/cpu/cpu{number}"
        machine.write(f"{cpu}/topology", physical_package_id=package)
        files.append(machine.write(f"{cpu}/cpufreq", scaling_cur_freq=clock_khz))
    return [directory / "scaling_cur_freq" for directory in files]


def test_each_socket_has_its_mean_clock_and_its_packages_temperature(joules, machine):
    add_cpus(machine, (36, 1000000), (800, 3000000), (36, 2000000), (800, 3500000))
    machine.write("sys/devices/system/cpu/cpu4/cpufreq", scaling_cur_freq=1)
    machine.hwmon(0, name="nvme", temp1_input=99000)
    machine.hwmon(1, name="coretemp", temp1_label="Package id 1", temp1_input=71000)
    core = {"temp2_label": "Core 0", "temp2_input": 90000}
    machine.hwmon(2, name="coretemp", temp1_label="Package id 0", temp1_input=55500, **core)
    run = Recorded(joules, "true")
    expected = {"cpu0.clock": 1.5e9, "cpu1.clock": 3.25e9}
    expected |= {"cpu0.temperature": 55.5, "cpu1.temperature": 71}
    assert run.last_levels() == pytest.approx(expected)
    assert {name: run.reported(name)["value"] for name in expected} == pytest.approx(expected)
    assert [metric["unit"] for metric in run.metrics.values()] == ["Hz", "Hz", "C", "C"]


def test_an_amd_socket_is_as_hot_as_its_hottest_die(joules, machine):
    add_cpus(machine, (0, 1), (1, 1))
    for number, (slot, celsius) in enumerate([(0x1B, 64), (0x18, 50), (0x1A, 60), (0x19, 52)]):
        labels = {"temp1_label": "Tctl", "temp2_label": "Tdie"}
        inputs = {"temp1_input": (celsius + 27) * 1000, "temp2_input": celsius * 1000}
        chip = machine.hwmon(number, name="k10temp", **labels, **inputs)
        (chip / "device").symlink_to(machine.write(f"sys/devices/pci/0000:00:{slot:x}.3"))
    levels = Recorded(joules, "true").last_levels()
    assert (levels["cpu0.temperature"], levels["cpu1.temperature"]) == pytest.approx((52, 64))


def test_a_sensor_that_cannot_be_placed_is_left_out(joules, machine):
    add_cpus(machine, (0, 1), (1, 1))
    machine.hwmon(0, name="coretemp", temp1_label="Package id 1", temp1_input=71000)
    assert list(Recorded(joules, "true").metrics) == ["cpu0.clock", "cpu1.clock"]


def test_a_large_host_is_sampled_within_few_descriptors(joules, machine):
    add_cpus(machine, *[(n // 256, 2000000 + 1000000 * (n % 256 >= 128)) for n in range(512)])
    run = Recorded(joules, "true", through=["prlimit", "--nofile=128"])
    assert run.last_levels() == {"cpu0.clock": 2.5e9, "cpu1.clock": 2.5e9}
    assert "32 of the socket's 256 CPUs" in run.metrics["cpu1.clock"]["note"]


def test_a_failed_read_is_unknown(joules, machine):
    _, file = add_cpus(machine, (0, 1000000), (0, 2000000))
    script = f"echo '<unknown>' >{file}; sleep 0.4; echo 4000000 >{file}; sleep 0.4"
    levels = Recorded(joules, "sh", "-c", script).levels("cpu0.clock")
    assert list(dict.fromkeys(levels)) == [1.5e9, None, 2.5e9]


def test_levels_are_read_seldom_unless_counters_are_asked_for(joules, machine):
    add_cpus(machine, (0, 1000000))

    def reads_a_second(*options):
        run = Recorded(joules, "-i", "1ms", *options, "sleep", "0.5")
        times = [reading.time_ns for reading in run.readings("cpu0.clock")]
        return (len(times) - 2) / (times[-1] - times[0]) * 1e9

    assert reads_a_second() <= 10.1 < reads_a_second("--counters", "faults") <= 101


@pytest.mark.parametrize("from_start", [False, True])
def test_a_hanging_read_holds_up_nothing_else(joules, machine, from_start):
    machine.zone("intel-rapl:0", "package-0", watts=50)
    add_cpus(machine, (0, 1000000))
    chip = machine.hwmon(0, name="coretemp", temp1_label="Package id 0", temp1_input=50000)
    env = {
        "LD_PRELOAD": str(PROGRAMS / "hwmon/libhanging_read.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "HANG_FILE": str(chip / "temp1_input"),
        "HANG_WHILE": "hanging",
    }
    if from_start:
        (joules.directory / "hanging").touch()
    run = Recorded(joules, "sh", "-c", "touch hanging; sleep 0.5", env=env)
    assert (joules.directory / "hanging").read_text() == "x"
    assert run.summary["total"]["complete"] and len(run.readings("cpu0.clock")) > 3
    assert len(run.readings("cpu0.temperature")) < len(run.readings("cpu0.clock"))
    if from_start:
        assert run.reported("cpu0.temperature")["value"] is None


def test_a_late_answer_says_nothing_of_the_time_before(joules, machine):
    [file] = add_cpus(machine, (0, 1000000))
    env = {
        "LD_PRELOAD": str(PROGRAMS / "hwmon/libhanging_read.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "HANG_FILE": str(file),
        "HANG_WHILE": "hanging",
    }
    run = Recorded(joules, "sh", "-c", "touch hanging; sleep 1; rm hanging; sleep 0.3", env=env)
    readings = run.readings("cpu0.clock")
    index = run.levels("cpu0.clock").index(None)
    assert readings[index].time_ns - readings[index - 1].time_ns > 0.5e9
    assert readings[-1].value == 1000000
