"""Which profile a channel gets, and what the user is told of it."""

import shutil
import time

import pytest
from lagging import holds, save
from nvml.scripted import NOT_SUPPORTED, Driver
from pytest import approx
from support import actor, channels, notes

FIGURES = {"period_seconds": 0.002, "window_seconds": 0.002, "lag_seconds": (0.01, 0.009, 0.012)}


@pytest.fixture
def cpu(machine):
    machine.write("sys/devices/system/cpu", modalias="cpu:type:x86,ven0000fam0006mod008F:feature:")
    return machine.zone("intel-rapl:0", "package-0", 100)


@pytest.fixture
def nvidia(joules, tmp_path):
    driver = Driver(tmp_path)
    joules.environment |= driver.environment()
    return driver


@pytest.fixture
def logs(tmp_path):
    def write(name, head, values):
        rows = (f"2025/01/02 10:00:{i / 10:06.3f}, {values}\n" for i in range(50))
        (tmp_path / name).write_text(f"{head}\n" + "".join(rows))

    fields = "power.draw [W], power.draw.average [W], power.draw.instant [W]"
    write("smi.csv", f"timestamp, {fields}", "100, 100, 100")
    write("one.csv", "time, power [W]", "100")


def profiles(summary):
    return {name: channel["profile"] for name, channel in channels(summary).items()}


def windows(joules, log, *choices):
    summary = joules.report(log, *(f"--sensor-profile={choice}" for choice in choices))
    return [profile and profile["window_seconds"] for profile in profiles(summary).values()]


def test_a_saved_profile_is_used_and_named_in_every_format(joules, machine, tmp_path, cpu):
    machine.zone("intel-rapl:1", "package-1", 100)
    assert profiles(joules.run("true")) == {"cpu0": None, "cpu1": None}
    assert not (tmp_path / "state").exists()
    path = save(joules, "cpu0", "counter", **FIGURES)
    assert list((tmp_path / "state/joules/profiles/devices").iterdir()) == [path]
    summary = joules.run("--record", "r", "true")
    assert profiles(summary)["cpu1"] is None
    assert profiles(summary)["cpu0"] == {
        "origin": "saved",
        "name": None,
        "source": str(path),
        "way": "counter",
        "simulated": False,
        "period_seconds": 0.002,
        "window_seconds": 0.002,
        "lag_seconds": 0.01,
        "tau_seconds": None,
        "gain": None,
        "offset_watts": None,
        "unobserved_share": 0,
    }
    assert channels(summary)["cpu0"]["period_seconds"] == 0.002
    for kind in "text", "csv", "html":
        output = " ".join(joules("report", "r", "-f", kind).stdout.split())
        assert "saved sensor profile (period 2 ms, window 2 ms, lag 10 ms)" in output
        assert path.name in output
    assert profiles(joules.run("--sensor-profile", "none", "true"))["cpu0"] is None


def test_the_default_directory_is_under_home(joules, tmp_path, cpu):
    for state in "", "relative":
        env = {"XDG_STATE_HOME": state, "HOME": str(tmp_path / "home")}
        path = save(joules, "cpu0", "counter", env=env, **FIGURES)
        assert path.is_relative_to(tmp_path / "home/.local/state/joules")
        assert profiles(joules.run("true", env=env))["cpu0"]["source"] == str(path)
    homeless = {"XDG_STATE_HOME": "", "HOME": ""}
    assert "XDG_STATE_HOME" in save(joules, "cpu0", "counter", env=homeless, status=1, **FIGURES)
    assert "profile" not in notes(channels(joules.run("true", env=homeless))["cpu0"])


def test_a_recording_keeps_what_was_used(joules, tmp_path, cpu):
    joules.run("--record", "earlier", "true")
    assert (
        "no profile is saved"
        in joules("report", "earlier", "--sensor-profile=saved", status=1).stderr
    )
    save(joules, "cpu0", "counter", **FIGURES)
    assert profiles(joules.report("earlier"))["cpu0"] is None
    assert (
        profiles(joules.report("earlier", "--sensor-profile=saved"))["cpu0"]["lag_seconds"] == 0.01
    )
    summary = joules.run("--record", "r", *actor("+a sleep=100 -a"))
    joules.execute(*actor("+a -a"), env={"JOULES_RECORD": "own"})
    shutil.rmtree(tmp_path / "state")
    assert joules.report("r") == summary
    assert profiles(joules.report("own")) == profiles(summary)
    plain = channels(joules.report("r", "--sensor-profile=none"))["cpu0"]
    assert (plain["profile"], plain["period_seconds"]) == (None, 0.001)


def test_run_reads_on_until_a_lagging_sensor_has_shown_the_end(joules, machine, tmp_path):
    counter = machine.zone("intel-rapl:0", "package-0")
    ended = tmp_path / "ended"
    seen = []

    def shown(seconds):
        """10 W throughout, and 100 J that show only 0.2 s after the command's end."""
        if not seen and ended.exists():
            seen.append(time.monotonic())
        return 10 * seconds + 100 * bool(seen and time.monotonic() > seen[0] + 0.2)

    machine.drive(counter, shown)
    save(joules, "cpu0", "counter", lag_seconds=(1.0, 0.2, 1.2))
    summary = joules.run("sh", "-c", "sleep 1.5; touch ended")
    assert holds(summary["total"], 10 * summary["seconds"] + 100)
    assert summary["total"]["joules"] > 100


def test_another_processor_or_host_does_not_get_it(joules, machine, cpu):
    path = save(joules, "cpu0", "counter", **FIGURES)
    text = path.read_text()
    assert "\nmodel x86,ven0000fam0006mod008F\n" in text and "\nid package-0\n" in text
    path.write_text(text.replace("\nhost ", "\nhost other-"))
    cpu0 = channels(joules.run("true"))["cpu0"]
    assert cpu0["profile"] is None and "of another device" in notes(cpu0)
    path.write_text(text)
    machine.write("sys/devices/system/cpu", modalias="cpu:type:x86,ven0002fam0019mod0001:feature:")
    assert profiles(joules.run("true"))["cpu0"] is None
    assert save(joules, "cpu0", "counter", **FIGURES) != path


def test_a_card_has_a_profile_for_each_way_and_driver(joules, nvidia):
    card = nvidia.card(100)
    nvidia.card(100)
    path = save(joules, "gpu0", "counter", lag_seconds=0.01)
    save(joules, "gpu0", "instant", lag_seconds=0.02)
    save(joules, "gpu0", "average", lag_seconds=0.03)
    found = profiles(joules.run("true"))
    assert found["gpu0"]["lag_seconds"] == 0.01 and found["gpu1"] is None
    assert "\nhost " not in path.read_text()
    path.write_text(path.read_text().replace("driver 580.00.00", "driver 570.1"))
    gpu = channels(joules.run("true"))["gpu0"]
    assert gpu["profile"] is None
    assert "of the driver 570.1, and this is 580.00.00; it is not used" in notes(gpu)
    card.set(energy=NOT_SUPPORTED)
    assert profiles(joules.run("true"))["gpu0"]["lag_seconds"] == 0.02


def test_a_shipped_profile_is_only_for_the_model_and_way_that_were_published(joules, nvidia):
    nvidia.card(100, name="NVIDIA A100-SXM4-80GB", energy=NOT_SUPPORTED)
    nvidia.card(100, name="NVIDIA A100-SXM4-80GB")
    nvidia.card(100, name="NVIDIA RTX A1000", energy=NOT_SUPPORTED)
    first, *others = profiles(joules.run("true")).values()
    assert others == [None, None]
    assert (first["origin"], first["name"], first["unobserved_share"]) == ("shipped", "a100", 0.75)
    assert "arXiv:2312.02741" in first["source"]
    save(joules, "gpu0", "instant", lag_seconds=0.01)
    assert profiles(joules.run("true"))["gpu0"]["origin"] == "saved"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\nend\n", "\n", "cut short"),
        ("joules-profile 1", "\0\0\0", "does not start"),
        ("joules-profile 1", "joules-profile 2", "has version 2"),
        ("lag_seconds 0.01 ", "lag_seconds soon ", "lag_seconds is neither"),
        ("lag_seconds 0.01 ", "lag_seconds 0.5 ", "outside its own interval"),
        ("period_seconds 0.002 0.002", "period_seconds 0.002 -1", "period_seconds must lie"),
        ("lag_seconds", "lag_ms", "unknown key 'lag_ms'"),
        ("gain unknown", "lag_seconds 0", "given twice"),
        ("\nend\n", "\nend\ngain 1\n", "after the line 'end'"),
        ("way counter", "way around", "way is not"),
        ("simulated no", "simulated yes", "of another device"),
    ],
)
def test_a_damaged_file_is_reported_and_not_used(joules, cpu, old, new, cause):
    path = save(joules, "cpu0", "counter", **FIGURES)
    path.write_text(path.read_text().replace(old, new))
    cpu0 = channels(joules.run("true"))["cpu0"]
    assert cpu0["profile"] is None and cause in notes(cpu0) and str(path) in notes(cpu0)
    save(joules, "cpu0", "counter", **FIGURES)
    assert profiles(joules.run("true"))["cpu0"]


def test_a_simulated_profile_needs_a_name_and_is_labelled(joules, cpu):
    assert "--save=NAME" in save(joules, "cpu0", "counter", "-", "simulated", status=1, **FIGURES)
    save(joules, "cpu0", "counter", "toy", "simulated", **FIGURES)
    assert profiles(joules.run("true"))["cpu0"] is None
    cpu0 = channels(joules.run("--sensor-profile", "toy", "true"))["cpu0"]
    assert cpu0["profile"]["simulated"] and "SIMULATED sensor profile toy" in notes(cpu0)


def test_what_cannot_be_saved_says_why(joules, tmp_path):
    for name in "../up", ".hidden", "", "x" * 64:
        assert "no name for a profile" in save(joules, "gpu0", "power", name, status=1, **FIGURES)
    for name in "none", "saved", "A100":
        assert "choose another name" in save(joules, "gpu0", "power", name, status=1, **FIGURES)
    assert "nothing is known" in save(joules, "gpu0", "power", "mine", status=1)
    (tmp_path / "state").touch()
    assert "cannot create" in save(joules, "gpu0", "power", "mine", status=1, **FIGURES)


def test_the_profile_that_is_replaced_is_kept(joules, logs):
    path = save(joules, "power", "power", "mine", window_seconds=1)
    earlier = path.read_text()
    assert save(joules, "power", "power", "mine", window_seconds=2) == path
    assert path.with_name(f"{path.name}.old").read_text() == earlier
    assert windows(joules, "one.csv", "mine") == [2]


def test_run_waits_for_a_counter_with_a_filter(joules, nvidia):
    nvidia.card(100, smooth=1)
    save(joules, "gpu0", "counter", period_seconds=0.1, window_seconds=0.1, tau_seconds=0.8)
    gpu = channels(joules.run("sleep", "1"))["gpu0"]
    assert gpu["complete"] and gpu["watts"] == approx(100, rel=0.2)


def test_an_interval_is_cut_to_what_is_possible(joules):
    path = save(joules, "gpu0", "power", "mine", window_seconds=(0.001, -0.002, "nan"), gain="inf")
    assert {"window_seconds 0.001 0 0.001", "gain unknown"} < set(path.read_text().splitlines())


def test_a_profile_can_be_written_by_hand(joules, tmp_path, logs):
    directory = tmp_path / "state/joules/profiles/named/bmc"
    directory.mkdir(parents=True)
    text = "joules-profile 1\r\nway power\r\n\r\n# a BMC\r\n Window_seconds\t2\r\nend\r\n"
    (directory / "any.profile").write_text(text)
    assert windows(joules, "one.csv", "bmc") == [2]
    (directory / "any.profile").write_text(text[:-5])
    assert "cut short" in joules("report", "one.csv", "--sensor-profile=bmc", status=1).stderr


def test_each_column_of_a_log_gets_the_profile_of_its_way(joules, logs):
    assert windows(joules, "smi.csv") == [None, None, None]
    assert windows(joules, "smi.csv", "h100") == [1, 1, 0.025]
    assert windows(joules, "smi.csv", "a100") == [0.025, None, 0.025]
    assert windows(joules, "smi.csv", "rtx3090", "power.draw=none") == [None, 1, 0.1]
    assert windows(joules, "smi.csv", "power.draw.average=v100") == [None, 0.01, None]
    assert windows(joules, "one.csv", "turing") == [0.1]
    assert windows(joules, "one.csv", "h100:average") == [1]
    save(joules, "power.draw", "power", "mine", window_seconds=0.3)
    save(joules, "power.draw.instant", "power", "mine", window_seconds=0.2)
    assert windows(joules, "smi.csv", "mine") == [0.3, None, 0.2]
    steady = joules.report("one.csv", "--sensor-profile=h100:average")
    assert steady["total"]["watts"] == approx(100) and steady["total"]["complete"]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ("a10", "shipped ones are k20, v100, turing, a100, rtx3090, h100"),
        ("../named", "no name for a profile"),
        ("gpu7=a100", "there is no channel 'gpu7'"),
        ("=a100", "names no channel"),
        ("h100", "choose one, as in h100:instant"),
        ("h100:fast", "'fast' is not counter"),
        ("a100:counter", "fits no channel"),
    ],
)
def test_a_wrong_choice_says_why(joules, logs, choice, cause):
    assert cause in joules("report", "one.csv", "--sensor-profile", choice, status=1).stderr


def test_a_profile_of_power_is_put_on_a_counter_only_by_order(joules, nvidia, tmp_path):
    nvidia.card(100)
    refused = joules("run", "--sensor-profile", "a100", "touch", "ran", status=125).stderr
    assert "gpu0 (counter)" in refused and "CHANNEL=NAME" in refused
    assert not (tmp_path / "ran").exists()
    gpu = channels(joules.run("--sensor-profile", "gpu0=a100", "true"))["gpu0"]
    assert "only assumed to hold for its counter" in notes(gpu)
