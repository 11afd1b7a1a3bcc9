"""Regions, threads, tasks and marks in each format."""

import re

import jrec
import pytest
from exported import READERS, TASK, channel, counter, events, table, visit, write

pytestmark = pytest.mark.patient

CPU = channel(0, "cpu0", counter(lambda ms: 100 + ms))
TRACES = ["perfetto", "otf2"]


def write_threads(joules):
    happenings = events(
        *visit("solve", 100, 500),
        *visit("halo", 200, 300),
        *visit("solve", 400, 700, thread=2),
        (250, 1, jrec.MARK, "checkpoint"),
        (800, 2, jrec.BEGIN, "endless"),
    )
    write(joules, CPU, happenings)


@pytest.mark.parametrize("name", TRACES)
def test_each_thread_has_a_row(joules, name):
    write_threads(joules)
    timeline = READERS[name](joules)
    assert sorted(timeline.visits) == [
        ("n1/process 1/thread 1", "halo", 0.2, 0.3),
        ("n1/process 1/thread 1", "solve", 0.1, 0.5),
        ("n1/process 1/thread 2", "endless", 0.8, 1),
        ("n1/process 1/thread 2", "solve", 0.4, 0.7),
    ]
    if name == "otf2":
        markers = joules.execute("otf2-marker", "out.otf2").stdout
        assert re.search(r"250000000.*checkpoint", markers)
        assert re.search(r"1000000000.*endless", markers)
    else:
        assert timeline.marks == [(0.25, "checkpoint")]


def test_the_table_has_paths_and_tells_what_was_unfinished(joules):
    write_threads(joules)
    rows = table(joules).query("kind in ('region', 'mark')")
    assert rows[["name", "thread", "start_seconds", "end_seconds", "complete"]].values.tolist() == [
        ["checkpoint", 1, 0.25, 0.25, True],
        ["solve/halo", 1, 0.2, 0.3, True],
        ["solve", 1, 0.1, 0.5, True],
        ["solve", 2, 0.4, 0.7, True],
        ["endless", 2, 0.8, 1, False],
    ]


def test_a_dump_marks_the_time_in_which_any_thread_is_inside(joules):
    write_threads(joules)
    timeline = READERS["pmt"](joules)
    expected = [("halo", 0.2, 0.3), ("solve", 0.1, 0.7), ("endless", 0.8, 1)]
    assert [each[1:] for each in timeline.visits] == expected
    assert timeline.marks == [(0.25, "checkpoint")]


def visits(threads, apart_ms, length_ms):
    return events(
        *(
            event
            for i, thread in enumerate(threads)
            for event in visit("work", i * apart_ms, i * apart_ms + length_ms, thread)
        )
    )


@pytest.mark.parametrize("name", TRACES)
def test_tasks_share_rows(joules, name):
    write(joules, CPU, visits(range(TASK, TASK + 3000), 0.1, 0.25))
    found = READERS[name](joules).visits
    assert [end - start for _, _, start, end in found] == pytest.approx([0.00025] * 3000)
    assert {row for row, *_ in found} == {f"n1/process 1/tasks {i}" for i in (1, 2, 3)}


def test_threads_past_the_limit_share_rows(joules):
    write(joules, CPU, visits(range(1, 3001), 0.1, 0.05))
    found = READERS["perfetto"](joules).visits
    assert len(found) == 3000
    assert len({row for row, *_ in found}) == 1025


def test_otf2_says_what_found_no_row(joules):
    write(joules, CPU, visits(range(TASK, TASK + 2050), 0.1, 500))
    assert len(READERS["perfetto"](joules).visits) == 2050
    errors = joules("export", "run.joules", "-o", "out.otf2").stderr
    assert "2 regions and marks are left out" in errors


NAMES = ["</script>", "=1+1", 'say "a", b', "two\nlines", "größe", "bad??"]
SAME = [*NAMES[:-1], r"bad\xff\xfe"]
SPELLINGS = {
    "csv": [SAME[0], "'=1+1", *SAME[2:]],
    "pmt": [*SAME[:2], "say 'a', b", "two lines", *SAME[4:]],
    "perfetto": SAME,
    "otf2": SAME,
}


@pytest.mark.parametrize("name", READERS)
def test_names_stay_text(joules, name):
    items = [event for i, text in enumerate(NAMES) for event in visit(text, 10 * i, 10 * i + 5)]
    items += [(100 + i, 1, jrec.MARK, text) for i, text in enumerate(NAMES)]
    payload = events(*items)[16:].replace(b"bad??", b"bad\xff\xfe")
    write(joules, CPU, jrec.chunk(jrec.EVENTS, payload))
    timeline = READERS[name](joules)
    assert [each[1] for each in timeline.visits] == SPELLINGS[name]
    if name == "otf2":
        markers = joules.execute("otf2-marker", "out.otf2").stdout
        assert all(text in markers for text in SAME)
    else:
        assert [text for _, text in timeline.marks] == SPELLINGS[name]


def test_vite_draws_regions_and_power(joules):
    write_threads(joules)
    joules("export", "run.joules", "-f", "otf2", "-o", "trace")
    home = str(joules.directory)
    env = {"QT_QPA_PLATFORM": "offscreen", "HOME": home, "XDG_RUNTIME_DIR": home}
    vite = joules.execute("vite", "trace/traces.otf2", "-e", "trace.svg", env=env)
    assert "0 errors and 0 warnings" in vite.stdout + vite.stderr
    picture = (joules.directory / "trace.svg").read_text()
    assert all(f">{label}_" in picture for label in ["n1", "cpu0", "thread 1", "thread 2"])
    drawn = "".join(re.findall(r"<g clip-path.*?</g>", picture, re.DOTALL))
    assert drawn.count("<rect") >= 4
    assert len(set(re.findall(r'<line[^>]* y1="([\d.]+)"', drawn))) >= 100
