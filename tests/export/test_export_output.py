"""Where an export goes, and what it leaves when it fails."""

import os

import jrec
import pytest
from exported import READERS, channel, counter, events, visit, write

FILES = ["out.csv", "out.pmt", "out.pftrace", "out.otf2"]


@pytest.fixture
def recording(joules):
    return write(joules, channel(0, "cpu0", counter(lambda _: 100, step_ms=1)))


def contents(joules):
    return {path: path.is_file() and path.read_bytes() for path in joules.directory.rglob("*")}


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("", 2, "name one input"),
        ("run.joules -f json", 2, "the formats are csv, otf2, perfetto and pmt"),
        ("run.joules -o out.txt", 2, "implies no format"),
        ("run.joules -f otf2", 2, "-o run.otf2"),
        ("run.joules -i 5", 2, "units"),
        ("absent -o out.csv", 1, "absent"),
        ("run.joules -o absent/out.csv", 1, "No such file"),
        ("run.joules -o absent/out.otf2", 1, "No such file"),
        ("run.joules -f csv -o run.joules", 1, "Is a directory"),
        ("run.joules -f csv -o run.joules/n1.jrec", 1, "is the input"),
        ("run.joules -f csv -o run.joules/new.jrec", 1, "a recording's file"),
        ("run.joules -f otf2 -o run.joules/n1.jrec", 1, "is the input"),
        ("run.joules -o run.joules.otf2", 1, "in the way"),
        ("run.joules -o link.csv", 1, "is the input"),
        *((f"run.joules -f {f} -o /dev/full", 1, "No space") for f in ["csv", "pmt", "perfetto"]),
    ],
)
def test_a_refusal_changes_nothing(joules, recording, arguments, status, message):
    (joules.directory / "link.csv").symlink_to(recording)
    before = contents(joules)
    assert message in joules("export", *arguments.split(), status=status).stderr
    assert contents(joules) == before


def test_standard_output_may_not_be_the_input(joules, recording):
    with recording.open("ab") as output:
        assert "is the input" in joules("export", "run.joules", stdout=output, status=1).stderr


def test_a_closed_pipe_is_an_error(joules, recording):
    reading, writing = os.pipe()
    os.close(reading)
    assert "Broken pipe" in joules("export", "run.joules", stdout=writing, status=1).stderr
    os.close(writing)


@pytest.mark.parametrize("name", FILES)
def test_a_failed_write_keeps_the_earlier_export(joules, recording, name):
    joules("export", "run.joules", "-o", name, "-i", "1s")
    before = contents(joules)
    failed = joules("export", "run.joules", "-o", name, through=["prlimit", "-f4096"], status=1)
    assert f"cannot write {name}" in failed.stderr
    assert contents(joules) == before


def test_a_write_that_fails_in_the_middle_of_a_long_archive(joules):
    readings = counter(lambda _: 100, 200_000, 1)
    pieces = [channel(0, "cpu0", readings[:2])]
    pieces += [jrec.samples(0, readings[i : i + 1000], 10**6) for i in range(2, 200_001, 1000)]
    write(joules, *pieces, spans=[(1, 0, 200_000)])
    before = contents(joules)
    joules("export", "run.joules", "-o", "out.otf2", through=["prlimit", "-f4096"], status=1)
    assert contents(joules) == before
    joules("export", "run.joules", "-o", "out.otf2")
    joules.execute("otf2-print", "--silent", "-Werror", "out.otf2")


def test_an_archive_replaces_only_an_earlier_export(joules):
    cpu = channel(0, "cpu0", counter(lambda _: 100))
    write(joules, cpu, events(*visit("a", 1, 2)))
    assert READERS["otf2"](joules).visits
    write(joules, cpu)
    assert not READERS["otf2"](joules).visits
    assert sorted(os.listdir(joules.directory / "out")) == ["0.def", "0.evt"]

    (joules.directory / "out" / "notes.txt").write_text("mine")
    script = "import otf2\nwith otf2.writer.open('theirs') as t: t.definitions.region('a')"
    joules.execute("/usr/bin/python3", "-c", script)
    before = contents(joules)
    for path in ["out.otf2", "theirs"]:
        refusal = joules("export", "run.joules", "-f", "otf2", "-o", path, status=1)
        assert "is in the way" in refusal.stderr
    assert contents(joules) == before
