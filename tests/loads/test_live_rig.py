"""Which mechanisms the live rig finds, what it calls them, and how it polls them."""

import pytest
from nvml.scripted import LEVELS, NOT_SUPPORTED
from rigged import complaint, gaps, opened, parse, survey, values
from serial.serial_devices import PAIR_LEVELS, PowerSensor3
from support import JOULES, channels


def ways(result):
    return {name: mechanism["way"] for name, mechanism in result["mechanisms"].items()}


def test_each_of_nvml_s_ways_is_a_mechanism_with_its_own_call(joules, nvidia):
    card = nvidia.card(80, memory_watts=12)
    result = survey(joules, "gpu0", "rest:350")
    assert ways(result) == {
        "gpu0": "counter",
        "gpu0.instant": "instant",
        "gpu0.average": "average",
        "gpu0.usage": "usage",
        "gpu0.memory": "instant",
        "gpu0.memory.average": "average",
    }
    found = result["mechanisms"]
    assert {mechanism["fastest"] for mechanism in found.values()} == {0.001}
    assert set(values(found["gpu0.usage"])) == {80}
    assert set(values(found["gpu0.memory.average"])) == {12}
    # The stand-in counts 80 W in steps of 100 ms.
    joules_counted = values(found["gpu0"])
    assert joules_counted[-1] > 0
    assert all(value / 8 == pytest.approx(round(value / 8), abs=0.01) for value in joules_counted)
    for call, name in ("energy", "gpu0"), ("usage", "gpu0.usage"):
        assert card.calls(call) >= len(found[name]["polls"]) > 1
    assert nvidia.calls("shutdown") == nvidia.calls("init")


@pytest.mark.parametrize(
    ("lacking", "expected"),
    [
        (["energy"], {"gpu0": "instant", "gpu0.average": "average", "gpu0.usage": "usage"}),
        (["instant", "usage"], {"gpu0": "counter", "gpu0.average": "average"}),
        (["energy", "fields"], {"gpu0": "usage"}),
    ],
)
def test_the_way_that_run_reads_has_the_channel_s_name(joules, nvidia, lacking, expected):
    nvidia.card(80, **dict.fromkeys(lacking, NOT_SUPPORTED))
    assert ways(survey(joules, "gpu0")) == expected
    method = "counter" if expected["gpu0"] == "counter" else "integrated"
    assert channels(joules.list())["gpu0"]["method"] == method


def test_cards_that_are_not_loaded_are_read_as_run_reads_them(joules, nvidia):
    nvidia.card(80)
    nvidia.card(90)
    found = survey(joules, "gpu1", "rest:200")["mechanisms"]
    assert set(found) == {
        "gpu0",
        "gpu0.power",
        "gpu1",
        "gpu1.instant",
        "gpu1.average",
        "gpu1.usage",
    }
    assert min(gaps(found["gpu0"])) >= 0.05 - 1e-6
    assert set(values(found["gpu0.power"])) == {80}


def test_a_module_is_read_in_every_way_under_a_cpu_load(joules, nvidia):
    nvidia.card(80, name="NVIDIA GH200 480GB", rest_of_module_watts=60)
    result = survey(joules, "cpu")
    assert ways(result)["module0"] == "counter"
    assert set(values(result["mechanisms"]["module0.average"])) == {140}


def test_a_second_best_back_end_is_read_too(joules, nvidia, tmp_path):
    nvidia.card(80, fields=NOT_SUPPORTED)
    (tmp_path / "watts").write_text("85\n")
    sensors = f"nvml file:path={tmp_path}/watts,unit=W,name=gpu0"
    assert channels(joules.list(env={"JOULES_SENSORS": sensors}))["gpu0"]["sensor"] == "nvml"
    result = survey(joules, "gpu0", sensors=sensors)
    assert ways(result) == {"gpu0": "counter", "gpu0.usage": "usage", "gpu0.file": "power"}
    assert set(values(result["mechanisms"]["gpu0.file"])) == {85}


def test_nvml_and_its_conditions_are_read_beside_a_meter_that_takes_its_place(joules, nvidia):
    nvidia.card(80, **LEVELS)
    meter = PowerSensor3(levels=PAIR_LEVELS)
    try:
        result = survey(joules, "gpu0", "rest:700", f"{meter.option(',name=gpu0')} nvml")
    finally:
        meter.unplug()
    sensors = {name: mechanism["sensor"] for name, mechanism in result["mechanisms"].items()}
    assert sensors.pop("gpu0") == "powersensor3"
    nvml = {name for name, sensor in sensors.items() if sensor == "nvml"}
    assert nvml == {"gpu0.nvml", "gpu0.nvml.instant", "gpu0.nvml.average", "gpu0.nvml.usage"}
    assert result["conditions"]["gpu0.temperature"]["mean"] == 61


def test_rapl_is_read_through_perf_beside_powercap_where_the_kernel_allows(joules, machine, zone):
    """The software PMU's clock stands in for energy, at 1 nJ a nanosecond."""
    pmu = "sys/bus/event_source/devices/power"
    machine.write(pmu, type=1, cpumask=0)
    machine.write(f"{pmu}/events", **{"energy-pkg": "event=0x00", "energy-pkg.scale": "1e-9"})
    with joules.start(JOULES, "run", "-s", "rapl:via=perf", "true") as process:
        process.communicate()
    expected = {"cpu0": "counter"} | ({"cpu0.perf": "counter"} if process.returncode == 0 else {})
    assert ways(survey(joules, "cpu")) == expected
    assert ways(survey(joules, "cpu", sensors="rapl:via=powercap")) == {"cpu0": "counter"}


def test_each_read_is_timed_and_a_counter_gives_joules_across_wraps(joules, machine):
    counter = machine.zone(
        "intel-rapl:0", "package-0", range_uj=1_000_000_000, start_uj=999_000_000
    )
    with opened(joules, "cpu", "rest:1500") as process:
        counter.set(2_000_000)
        mechanism = parse(process.communicate(timeout=60)[0])["mechanisms"]["cpu0"]
    assert mechanism["fastest"] == pytest.approx(0.0002)
    assert all(asked < answered for asked, answered, _ in mechanism["polls"])
    assert values(mechanism)[0] == 0
    assert values(mechanism)[-1] == pytest.approx(3)


def test_polls_are_spread_about_their_pace(joules, zone):
    result = survey(joules, "cpu", "pace:0:20 rest:1000")
    spaced = gaps(result["mechanisms"]["cpu0"], since=result["steps"][0]["start"])
    assert 0.015 - 1e-6 <= min(spaced) < 0.0195
    assert max(spaced) > 0.021


def test_no_two_polls_are_closer_than_the_back_end_or_the_user_allows(joules, nvidia, zone):
    nvidia.card(80)
    sensors = "rapl:min-interval=20ms nvml:min-interval=20ms"
    for mechanism in survey(joules, "gpu0", "pace:0:1 rest:400", sensors)["mechanisms"].values():
        assert mechanism["fastest"] == pytest.approx(0.02)
        assert min(gaps(mechanism)) >= 0.02 - 1e-6


def test_a_read_that_hangs_delays_no_other_nor_the_end(joules, nvidia, zone):
    card = nvidia.card(80)
    with opened(joules, "gpu0", "rest:1500") as process:
        card.set(usage="hang")
        found = parse(process.communicate(timeout=60)[0])["mechanisms"]
    assert card.calls("hang") == 1
    hung = found["gpu0.usage"]["polls"][-1][1]
    for name in "cpu0", "gpu0", "gpu0.instant":
        assert sum(asked > hung for asked, _, _ in found[name]["polls"]) > 10


def test_failed_reads_are_counted_and_give_no_value(joules, nvidia):
    card = nvidia.card(80)
    with opened(joules, "gpu0", "rest:1500") as process:
        card.set(usage=15)
        found = parse(process.communicate(timeout=60)[0])["mechanisms"]
    assert found["gpu0.usage"]["failures"] > 0 == found["gpu0.instant"]["failures"]
    assert set(values(found["gpu0.usage"])) == {80}


def test_a_way_that_never_answers_is_unavailable(joules, nvidia):
    nvidia.card(80, usage=15)
    result = survey(joules, "gpu0")
    assert set(result["mechanisms"]) == {"gpu0", "gpu0.instant", "gpu0.average"}
    assert any("the device is gone" in reason for reason in result["unavailable"])


def test_conditions_span_what_the_card_went_through(joules, nvidia):
    card = nvidia.card(80, **LEVELS)
    with opened(joules, "gpu0", "rest:750 rest:750") as process:
        card.set(celsius=75)
        found = parse(process.communicate(timeout=60)[0])["conditions"]
    assert found["gpu0.clock"]["mean"] == pytest.approx(1755e6)
    assert found["gpu0.throttle.power_cap"]["least"] == 1
    assert found["gpu0.throttle.thermal"]["most"] == 0
    temperature = found["gpu0.temperature"]
    assert 61 <= temperature["least"] <= temperature["mean"] <= temperature["most"] == 75


def test_without_a_sensor_it_gives_reasons_and_fixes_and_never_the_estimate(joules):
    message = complaint(joules, "cpu")
    assert "no sensor can be read" in message
    assert "rapl: no RAPL counter" in message
    assert "modprobe intel_rapl_msr" in message


@pytest.mark.parametrize(
    ("sensors", "status", "message"),
    [
        ("estimate", 2, "estimate is a model and no sensor"),
        ("rapl nonsense", 2, "unknown sensor 'nonsense'"),
        ("rapl battery", 1, "battery: no battery"),
    ],
)
def test_a_named_sensor_that_will_not_do_is_an_error(joules, zone, sensors, status, message):
    assert message in complaint(joules, "cpu", sensors, status)
