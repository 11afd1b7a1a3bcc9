"""Recordings of known power, for the page to show."""

import itertools

import jrec

MS = 10**6
START = 10**9


def counter(series, name, watts, step_ns=MS, start_ns=START, **fields):
    """A channel with one of `watts` for each step."""
    fields = {
        "id": name,
        "sensor": "simulated",
        "component": name.split(".")[0].rstrip("0123456789"),
        "part": int("." in name),
        "count_joules": 1e-6,
        "max_watts": 2000.0,
        "period_ns": step_ns,
    } | fields
    counts = itertools.accumulate((value * step_ns / 1000 for value in watts), initial=0)
    readings = [(start_ns + i * step_ns, round(count)) for i, count in enumerate(counts)]
    return jrec.record(jrec.CHANNEL, series, name=name, **fields) + b"".join(
        jrec.samples(series, readings[i : i + 2000], step_ns) for i in range(0, len(readings), 2000)
    )


def visit(name, start_ms, end_ms, thread=1):
    return [
        (START + round(start_ms * MS), thread, jrec.BEGIN, name),
        (START + round(end_ms * MS), thread, jrec.END, name),
    ]


def mark(text, time_ms):
    return [(START + round(time_ms * MS), 1, jrec.MARK, text)]


def write(directory, chunks, spans_ms, host="n1", command=("./solver",), unix_ns=0, **header):
    """`spans_ms` is the length of the one run, or {number: (start, end)}."""
    spans = spans_ms if isinstance(spans_ms, dict) else {1: (0, spans_ms)}
    end_ns = START + MS * max(end for _, end in spans.values())
    clock = {"realtime_ns": unix_ns + end_ns - START} if unix_ns else {}
    directory.mkdir(exist_ok=True)
    (directory / f"{host}.jrec").write_bytes(
        jrec.FILE_HEAD
        + jrec.record(jrec.HEADER, host=host, run="job", **header)
        + b"".join(jrec.chunk(jrec.ARGUMENT, word.encode()) for word in command)
        + b"".join(chunks)
        + b"".join(
            jrec.record(
                jrec.SPAN, number=n, start_ns=START + a * MS, end_ns=START + b * MS, exit_status=0
            )
            for n, (a, b) in spans.items()
        )
        + jrec.record(jrec.CLOCK, monotonic_ns=end_ns, last=1, **clock)
    )
