"""Injected chunks that are written from docs/recording-format.md."""

import random

import jrec
import pytest
from injected import calls, said
from jrec import text, unsigned
from support import regions

INJECTED = 12
RANGES, KERNELS, NAMES, NOTES = range(4)
SECOND = 10**9
# 100 W, from the first second to the eleventh.
READINGS = [(SECOND + step * 10**7, step * 10**6) for step in range(1001)]


def chunk(series, *numbers):
    return jrec.chunk(INJECTED, b"".join(map(unsigned, numbers)), series)


def names(*items):
    payload = b"".join(unsigned(n) + unsigned(kind) + text(name) for n, kind, name in items)
    return jrec.chunk(INJECTED, payload, NAMES)


def kernels(items):
    """From (start_ns, length_ns, stream, name)."""
    numbers, last_ns = [], 0
    for start_ns, length_ns, stream, name in sorted(items):
        numbers += [start_ns - last_ns, length_ns, 1, stream, 0, name]
        last_ns = start_ns
    return chunk(KERNELS, *numbers)


TABLE = names((0, 3, "card"), (1, 2, "k"), (2, 0, "range"))


@pytest.fixture
def write(tmp_path):
    return lambda more, host="n1": jrec.write(tmp_path / f"r/{host}.jrec", host, READINGS, more)


def test_ranges_names_and_notes(joules, write):
    ranges = chunk(RANGES, 17, 1, 1, 1, 2 * SECOND, 5, 2, 2, 3 * SECOND, 5)
    note = jrec.chunk(INJECTED, text("take care"), NOTES)
    write(TABLE + ranges + names((2, 0, "renamed")) + note + chunk(9, 1, 2, 3))
    summary = joules.report("r")
    assert calls(summary) == {"renamed": 1}
    assert regions(summary)["renamed"]["joules"] == pytest.approx(300)
    assert "take care" in said(summary)


@pytest.mark.parametrize("lateness", [0, 300, 10000])
def test_chunks_of_kernels_are_merged_however_late_they_are(joules, write, lateness):
    chance = random.Random(lateness)
    starts = sorted(range(5000), key=lambda number: number + chance.uniform(0, lateness))
    items = [(2 * SECOND + number * 10**6, 400_000, number % 3 * 5000, 1) for number in starts]
    write(TABLE + b"".join(kernels(items[at : at + 50]) for at in range(0, 5000, 50)))
    found = regions(joules.report("r"))["card/k"]
    assert (found["calls"], found["seconds"]) == (5000, pytest.approx(2))


def test_a_range_is_kept_apart_from_a_region_of_another_host(joules, write):
    write(TABLE + chunk(RANGES, 1, 2 * SECOND, 0, 2, 2, SECOND, 0))
    own = [(2 * SECOND, 1, jrec.BEGIN, "range"), (3 * SECOND, 1, jrec.END, "range")]
    write(jrec.events(own), host="n2")
    assert calls(joules.report("r")) == {"range": 1, "range (injected)": 1}


@pytest.mark.parametrize(
    "damaged",
    [
        names((7, 0, "past the next")),
        chunk(RANGES, 1, 2 * SECOND, 0, 3),
        chunk(RANGES, 9, 2 * SECOND),
        chunk(RANGES, 5, 3 * SECOND) + chunk(RANGES, 5, 2 * SECOND),
        kernels([(2 * SECOND, 5, 7, 3)]),
        kernels([(2 * SECOND, 2**63, 7, 1)]),
        chunk(KERNELS, 2 * SECOND, 5),
        chunk(KERNELS),
    ],
    ids=range(8),
)
def test_nonsense_is_an_error(joules, write, damaged):
    write(TABLE + damaged)
    assert "makes no sense" in joules("report", "r", status=1).stderr
