"""`joules run` as a wrapper: what passes through, the options, and the formats."""

import csv
import io
import json
import os
import pty
import signal
import statistics
import sys

import pytest
from pytest import approx
from support import JOULES, actor, channels, regions


def test_arguments_and_streams_pass_through(joules):
    arguments = ["-i", "--json", "", "a b", "--", "*"]
    script = 'printf "[%s]" "$@"; cat; echo oops >&2'
    result = joules("run", "-o", "out.json", "sh", "-c", script, "sh", *arguments, input="typed")
    assert result.stdout == "".join(f"[{word}]" for word in arguments) + "typed"
    assert result.stderr == "oops\n"
    assert joules.load("out.json")["command"][4:] == arguments


def test_the_command_inherits_nothing_of_ours(joules):
    probe = "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status"
    setup = ["env", "--ignore-signal=CHLD,USR1", "--block-signal=USR2"]
    for command in ["sh", "-c", probe], ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]:
        alone = joules.execute(*setup, *command)
        assert joules("run", *command, through=setup).stdout == alone.stdout


def test_closed_streams_stay_closed(joules):
    script = (
        '"$0" run -o out.json sh -c "test ! -e /proc/self/fd/0 -a ! -e /proc/self/fd/2" <&- 2>&-'
    )
    joules.execute("sh", "-c", script, JOULES)
    assert joules.load("out.json")["exit_status"] == 0


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("exit 255", 255), ("kill -9 $$", 137)])
def test_the_exit_status_is_the_commands(joules, script, status):
    assert joules.run("sh", "-c", script, status=status)["exit_status"] == status


def test_commands_that_cannot_run(joules):
    (joules.directory / "data").write_text("")
    assert "no-such: No such file" in joules("run", "no-such", status=127).stderr
    assert "./data: Permission denied" in joules("run", "./data", status=126).stderr


COUNT_SIGNALS = """
import signal, sys
number = int(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [number])
print("ready", sys.stdin.isatty(), flush=True)
signal.sigwait([number])
sys.exit(9 if signal.sigtimedwait([number], 0.3) else 3)
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP", "SIGUSR1", "SIGRTMIN"])
def test_a_signal_to_joules_reaches_the_command(joules, name):
    number = int(getattr(signal, name))
    with joules.start(JOULES, "run", sys.executable, "-c", COUNT_SIGNALS, number) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert "total" in process.communicate(timeout=30)[1]
    assert process.returncode == 3


def test_the_terminal_is_the_commands_and_ctrl_c_arrives_once(joules):
    ours, theirs = pty.openpty()
    command = [JOULES, "run", sys.executable, "-c", COUNT_SIGNALS, int(signal.SIGINT)]
    with joules.start("setsid", "--ctty", *command, stdin=theirs) as process:
        assert process.stdout.readline() == "ready True\n"
        os.write(ours, b"\x03")
        assert "total" in process.communicate(timeout=30)[1]
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 3


def test_repeat_gives_the_mean_and_students_interval(machine, joules):
    zone = machine.zone("intel-rapl:0", "package-0")
    energies = [10, 12, 17, 9]
    lines = [zone.setter(zone.start_uj + sum(energies[: i + 1]) * 10**6) for i in range(4)]
    (joules.directory / "steps").write_text("\n".join(lines) + "\n")
    script = 'sleep 0.02; eval "$(head -n 1 steps)"; sed -i 1d steps'
    summary = joules.run("--repeat", "4", "sh", "-c", script)
    assert [run["total"]["joules"] for run in summary["runs"]] == energies
    margin = 3.1824 * statistics.stdev(energies) / 2
    for figure in summary["total"], channels(summary)["cpu0"]:
        assert figure["interval"] == "confidence"
        assert figure["joules"] == approx(12)
        assert (figure["low"], figure["high"]) == approx((12 - margin, 12 + margin), abs=0.002)
    assert summary["seconds"] == approx(statistics.mean(run["seconds"] for run in summary["runs"]))


def test_repeated_regions_are_of_one_run(machine, joules):
    machine.zone("intel-rapl:0", "package-0", watts=100)
    summary = joules.run("--repeat", "3", *actor("loop=2 [ +a work=5 sleep=150 -a ] mark=done"))
    assert [mark["run"] for mark in summary["marks"]] == [1, 2, 3]
    region = regions(summary)["a"]
    assert (region["calls"], summary["work"][0]["amount"]) == (2, 10)
    assert 0.3 < region["seconds"] < summary["seconds"]
    assert region["joules"] == approx(100 * region["seconds"], rel=0.06)


def test_a_failed_run_ends_the_repeats_and_stays_out_of_the_mean(joules):
    script = 'echo >>count; test "$(wc -l <count)" -lt 3 || exit 4; sleep 0.1'
    summary = joules.run("--repeat", "9", "sh", "-c", script, status=4)
    assert [run["exit_status"] for run in summary["runs"]] == [0, 0, 4]
    assert summary["seconds"] > 0.1
    assert "stopped after 3 of 9" in " ".join(summary["notes"])


@pytest.mark.parametrize("option", [["--idle=500ms"], ["--idle", "0.5s"]])
def test_idle_is_taken_off(machine, joules, option):
    power = machine.counter(machine.hwmon(0, name="ina226") / "power1_input", start_uj=40_000_000)
    summary = joules.run("-i", "2ms", *option, "sh", "-c", f"{power.setter(100_000_000)}; sleep 1")
    total = summary["total"]
    assert total["idle_watts"] == approx(40)
    assert total["joules"] == approx(100 * summary["seconds"], rel=0.03)
    assert total["above_idle_joules"] == approx(total["joules"] - 40 * summary["seconds"])


@pytest.mark.parametrize("work", ["2.5e12flop", "2.5 TFLOP", "2500Gflops"])
def test_work_cost_and_carbon(machine, joules, work):
    zone = machine.zone("intel-rapl:0", "package-0", start_uj=0)
    options = ["--work", work, "--price", "0.25", "--carbon-intensity", "400", "--pue", "1.5"]
    summary = joules.run("--record", "r", *options, "sh", "-c", zone.setter(36_000_000))
    assert summary["work"] == [{"unit": "flop", "amount": 2.5e12, "per_joule": approx(2.5e12 / 36)}]
    # 36 J are 1e-5 kWh.
    assert summary["footprint"]["facility_joules"] == approx(54)
    assert summary["footprint"]["cost"] == approx(1.5e-5 * 0.25)
    assert summary["footprint"]["co2_kilograms"] == approx(1.5e-5 * 0.4)
    assert "69.44 GFLOPS/W" in joules("report", "r").stdout
    assert joules.report("r", "--price", "1")["footprint"]["cost"] == approx(1.5e-5)


def test_without_the_users_figures_there_is_no_cost(joules):
    assert "footprint" not in joules.run("true")


def test_csv_agrees_with_json(machine, joules):
    machine.zone("intel-rapl:0", "package-0", watts=100)
    summary = joules.run("--record", "r", *actor("+a +b sleep=200 -b +c -c -a"))
    rows = list(csv.DictReader(io.StringIO(joules("report", "r", "-f", "CSV").stdout)))
    assert all(None not in row and None not in row.values() for row in rows)
    table = {(row["kind"], row["name"]): row for row in rows}
    assert float(table["total", "total"]["joules"]) == summary["total"]["joules"]
    assert float(table["channel", "cpu0"]["high"]) == channels(summary)["cpu0"]["high"]
    assert float(table["region", "a/b"]["joules"]) == regions(summary)["a/b"]["joules"]
    assert table["region", "a/c"]["joules"] == ""


def test_users_text_stays_text(joules):
    names = ['=SUM(1,"2")', "two\nlines", "\x1b[2Jclear", "%s%n", "größe"]
    words = [sign + name for name in names for sign in "+-"]
    summary = joules.run("--record", "r", *actor(""), *words, b"+bad\xff", b"-bad\xff")
    assert list(regions(summary)) == [*names, "bad\\xff"]
    options = {"errors": "replace"}
    rows = csv.DictReader(io.StringIO(joules("report", "r", "-f", "csv", **options).stdout))
    assert [r["name"] for r in rows if r["kind"] == "region"][:5] == ["'" + names[0], *names[1:]]
    text = joules("report", "r", **options).stdout
    assert "\x1b" not in text and "two\\x0alines" in text and "größe" in text


def test_where_the_summary_goes(joules):
    result = joules("run", "--json", "echo", "hello")
    assert result.stdout == "hello\n"
    assert json.loads(result.stderr)["schema"] == 1
    joules("run", "-o", "out.CSV", "true")
    assert (joules.directory / "out.CSV").read_text().startswith("kind,")
    joules("run", "-o", "out.csv", "-f", "text", "true")
    assert "joules: true ran" in (joules.directory / "out.csv").read_text()
    joules.execute("sh", "-c", '"$0" run -o /dev/stdout echo hello >log', JOULES)
    assert (joules.directory / "log").read_text().startswith("hello\n\njoules: echo")


def test_a_summary_that_cannot_be_written_is_not_lost(joules):
    errors = joules("run", "-o", "/dev/full", "true", status=125).stderr
    assert "/dev/full: No space left" in errors and "total" in errors


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--bogus", "unknown option '--bogus'"),
        ("--recrod r", "did you mean --record?"),
        ("--Intervall=1s", "did you mean --interval?"),
        ("--prise 1", "did you mean --price?"),
        ("--re r", "could be --record or --repeat"),
        ("--rekort r", "see joules run --help"),
        ("-x", "unknown option '-x'"),
        ("--force=1", "takes no value"),
        ("-i 10", "'10' needs one of the units"),
        ("-i fast", "'fast' is not a duration"),
        ("-i 1,5s", "'1,5s' is not a duration"),
        ("-i -5ms", "above zero"),
        ("-i 100us", "the shortest interval is 1ms"),
        ("-s rappel", "unknown sensor 'rappel'; the sensors are rapl"),
        ("-s rapl", "no RAPL counter"),
        ("-s rapl:via=post", "'post' is n"),
        ("-s estimate:wats=3", "unknown option 'wats'"),
        ("-s estimate:watts=lots", "'lots' is not a number"),
        ("-s estimate:watts=5,high=1", "must lie between"),
        ("-f yaml", "unknown format 'yaml'"),
        ("-f csv --json", "two formats"),
        ("-o nowhere/out.json", "nowhere/out.json: No such file"),
        ("--record nowhere/r", "nowhere/r: No such file"),
        ("--repeat 0", "--repeat: '0'"),
        ("--repeat 2.5", "--repeat: '2.5'"),
        ("--idle=5", "--idle: the duration '5'"),
        ("--idle 5", "--idle: the duration '5'"),
        ("--work 5", "with a unit"),
        ("--work 2,5flop", "with a unit"),
        ("--price 0,25", "has a comma"),
        ("--price nan", "not a number"),
        ("--pue 0.5", "the least is 1"),
    ],
)
def test_a_bad_option_is_named_and_nothing_runs(joules, options, cause):
    assert cause in joules("run", *options.split(), "--", "touch", "ran", status=125).stderr
    assert not (joules.directory / "ran").exists()


def test_other_mistakes(joules):
    bad_interval = joules("run", "true", env={"JOULES_INTERVAL": "soon"}, status=125)
    assert "JOULES_INTERVAL: 'soon'" in bad_interval.stderr
    assert "name a command" in joules("run", status=125).stderr
    assert "needs a value" in joules("run", "-i", status=125).stderr
    assert "Usage" in joules(status=2).stderr
    assert "did you mean report?" in joules("reprt", status=2).stderr
    assert "did you mean --help?" in joules("--hlep", status=2).stderr
    assert "did you mean --version?" in joules("-version", status=2).stderr
    assert "did you mean tune? (to measure a program" in joules("tun", status=2).stderr
    assert "will hold" not in joules("list", "-o", "a.htm").stderr
    assert "a.htm will hold text; for html" in joules("run", "-o", "a.htm", "true").stderr
    assert "will hold" not in joules("run", "-o", "a.log", "true").stderr
    assert "unknown command 'walk'" in joules("walk", status=2).stderr
    assert "unknown option '--repeat'" in joules("list", "--repeat", "2", status=2).stderr
    assert "unknown sensor" in joules("list", "-s", "rappel", status=2).stderr
    assert "name one recording" in joules("report", status=2).stderr
    assert "absent: No such file" in joules("report", "absent", status=1).stderr


def test_each_repeat_reads_the_same_input(joules):
    (joules.directory / "input").write_text("line\n")
    with (joules.directory / "input").open() as file:
        process = joules.start(JOULES, "run", "--repeat", "3", "cat", stdin=file)
        assert process.communicate()[0] == "line\n" * 3
    piped = joules("run", "--repeat", "3", "cat", input="line\n")
    assert "standard input is a pipe" in piped.stderr


def test_a_repeat_that_a_signal_cut_short_stays_out_of_the_mean(joules):
    script = "trap 'exit 0' TERM; [ -e ran ] && { echo go; while sleep 0.01; do :; done; }; >ran"
    command = ["run", "-o", "summary.json", "--repeat", "2", "sh", "-c", script]
    with joules.start(JOULES, *command) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 0
    summary = joules.load("summary.json")
    assert summary["seconds"] == summary["runs"][0]["seconds"]
    assert any("run 2 did not end well" in note for note in summary["notes"])


def test_an_idle_time_too_short_for_the_sensor_gives_no_figure(machine, joules):
    machine.hwmon(0, name="power_meter", power1_average=400000000, power1_average_interval=1000)
    (node,) = joules.run("--idle=100ms", "sleep", "1.1")["channels"]
    assert node["joules"] > 0 and node["above_idle_joules"] is None
    assert any("use --idle=11s" in note for note in node["notes"])


def test_a_mistyped_command_leaves_recordings_alone(joules):
    joules("run", "--record", "r", "no-such-solver", status=127)
    joules("run", "--record", "r", "true")
    joules("run", "--record", "r", "--force", "./no-such-solver", status=127)
    assert joules.report("r")["command"] == ["true"]
