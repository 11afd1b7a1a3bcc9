"""Recordings to export, and each format read back as its users read it."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import jrec
import pandas
from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

MS = 10**6
START_NS = 5000 * MS
UNIX_SECONDS = 1_750_000_000
TASK = 2**31


def counter(watts_at, length_ms=1000, step_ms=10, start_ns=START_NS):
    """Readings of microjoules, from the watts in the step that starts at each millisecond."""
    readings = [(start_ns, 0)]
    for ms in range(0, length_ms, step_ms):
        readings.append(
            (start_ns + (ms + step_ms) * MS, readings[-1][1] + watts_at(ms) * step_ms * 1000)
        )
    return readings


def channel(series, name, readings, **fields):
    fields = {"count_joules": 1e-6, "max_watts": 2000.0, "period_ns": MS} | fields
    head = jrec.record(
        jrec.CHANNEL, series, name=name, id=name, sensor="rapl", component=name[:-1], **fields
    )
    if isinstance(readings, bytes):
        return head + readings
    return head + jrec.samples(series, readings, readings[1][0] - readings[0][0])


def events(*items):
    """From (milliseconds, thread, kind, name)."""
    return jrec.events([(START_NS + round(ms * MS), *rest) for ms, *rest in items])


def visit(name, start_ms, end_ms, thread=1):
    return (start_ms, thread, jrec.BEGIN, name), (end_ms, thread, jrec.END, name)


def write(joules, *chunks, host="n1", spans=((1, 0, 1000),), start_ns=START_NS, late_ms=0):
    """A host's file in run.joules. Spans are (number, start, end) in milliseconds."""
    path = joules.directory / "run.joules" / f"{host}.jrec"
    path.parent.mkdir(exist_ok=True)
    content = jrec.FILE_HEAD + jrec.record(jrec.HEADER, host=host, run="job") + b"".join(chunks)
    for number, start, end in spans:
        times = {"start_ns": start_ns + round(start * MS), "end_ns": start_ns + round(end * MS)}
        content += jrec.record(jrec.SPAN, number=number, exit_status=0, **times)
    realtime_ns = UNIX_SECONDS * 10**9 + late_ms * MS + times["end_ns"] - start_ns
    content += jrec.record(
        jrec.CLOCK, monotonic_ns=times["end_ns"], realtime_ns=realtime_ns, last=1
    )
    path.write_bytes(content)
    return path


@dataclass
class Timeline:
    """Seconds from the start. Keys are HOST/NAME."""

    power: dict = field(default_factory=dict)  # of (start, end, watts), where it is known
    visits: list = field(default_factory=list)  # of (row, name, start, end)
    marks: list = field(default_factory=list)  # of (time, text)
    metrics: dict = field(default_factory=dict)  # of a trace: unit, description and points

    def joules(self, key, start=0, end=math.inf):
        return sum(max(min(b, end) - max(a, start), 0) * watts for a, b, watts in self.power[key])

    def take_power_from_metrics(self):
        for key, metric in self.metrics.items():
            if metric["unit"] != "W":
                continue
            name = key.removesuffix(" power")
            points = pairwise(metric["points"])
            self.power[name] = [(a, b, w) for (a, w), (b, _) in points if not math.isnan(w)]
            energy = self.metrics[f"{name} energy"]
            assert energy["unit"] == "J"
            assert math.isclose(energy["points"][-1][1], self.joules(name), abs_tol=1e-9)


def table(joules, *options, source="run.joules"):
    joules("export", source, "-o", "out.csv", *options)
    return pandas.read_csv(joules.directory / "out.csv")


def read_csv(joules, *options, source="run.joules"):
    result = Timeline(power=defaultdict(list))
    for row in table(joules, *options, source=source).itertuples():
        times = row.start_seconds, row.end_seconds
        if row.kind == "power":
            assert math.isclose(row.watts * (times[1] - times[0]), row.joules, rel_tol=1e-6)
            label = " (estimated)" if row.source == "estimated" else ""
            result.power[f"{row.host}/{row.name}{label}"].append((*times, row.watts))
        elif row.kind == "region":
            result.visits.append((row.thread, row.name, *times))
        elif row.kind == "mark":
            result.marks.append((row.start_seconds, row.name))
    return result


def read_pmt(joules, *options, source="run.joules"):
    header, *lines = joules("export", source, "-f", "pmt", *options).stdout.splitlines()
    first, *names = header.split(" ")
    assert first == "timestamp"
    result, rows, entered = Timeline(), [], {}
    origin_us = int(lines[0].split(" ")[0].replace(".", ""))

    def seconds(word):
        return (int(word.replace(".", "")) - origin_us) / 1e6

    for line in lines:
        if not line.startswith("M "):
            time, *values = line.split(" ")
            rows.append((seconds(time), *map(float, values)))
            assert len(values) == len(names)
            continue
        before, text, after = line.split('"')
        assert not after
        time, (name, _, ending) = seconds(before.split(" ")[1]), text.rpartition(" ")
        if ending == "start":
            assert name not in entered
            entered[name] = time
        elif ending == "end":
            result.visits.append((None, name, entered.pop(name), time))
        else:
            result.marks.append((time, text))
    assert not entered
    assert all(a[0] < b[0] for a, b in pairwise(rows))
    only_host = joules.report(source)["channels"][0]["host"]
    for i, name in enumerate(names, 1):
        key = name.replace(":", "/") if ":" in name else f"{only_host}/{name}"
        trapezoids = [(a[0], b[0], (a[i] + b[i]) / 2) for a, b in pairwise(rows)]
        known = [each for each in trapezoids if not math.isnan(each[2])]
        result.power[key.replace("_estimated", " (estimated)")] = known
    return result


def assert_in_schema(message):
    assert len(UnknownFieldSet(message)) == 0
    for descriptor, value in message.ListFields():
        if descriptor.message_type:
            for each in value if descriptor.is_repeated else [value]:
                assert_in_schema(each)
        elif descriptor.type == descriptor.TYPE_STRING:
            assert isinstance(value, str), "it is not UTF-8"


def read_perfetto(joules, *options, source="run.joules"):
    joules("export", source, "-o", "out.pftrace", *options)
    trace = Trace.FromString((joules.directory / "out.pftrace").read_bytes())
    assert_in_schema(trace)
    result, paths, stacks, latest = Timeline(), {0: ""}, defaultdict(list), defaultdict(int)
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            path = f"{paths[track.parent_uuid]}/{track.name}".lstrip("/")
            assert track.uuid not in paths
            paths[track.uuid] = path
            if track.HasField("counter"):
                unit, description = track.counter.unit_name, track.description
                result.metrics[path] = {"unit": unit, "description": description, "points": []}
        if not packet.HasField("track_event"):
            continue
        event, time = packet.track_event, packet.timestamp / 1e9
        path = paths[event.track_uuid]
        assert time >= latest[path]
        latest[path] = time
        if event.type == TrackEvent.TYPE_COUNTER:
            assert math.isfinite(event.double_counter_value)
            result.metrics[path]["points"].append((time, event.double_counter_value))
        elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
            stacks[path].append((event.name, time))
        elif event.type == TrackEvent.TYPE_SLICE_END:
            result.visits.append((path, *stacks[path].pop(), time))
        else:
            assert event.type == TrackEvent.TYPE_INSTANT
            result.marks.append((time, event.name))
    assert not any(stacks.values())
    result.take_power_from_metrics()
    for row, name, start, end in result.visits:
        key = row.removesuffix(" gaps")
        if key in result.power and name == "unknown":
            result.power[key].remove((start, end, 0))
    return result


def read_otf2(joules, *options, source="run.joules"):
    joules("export", source, "-o", "out.otf2", *options)
    assert not joules.execute("otf2-print", "--silent", "-Werror", "out.otf2").stderr
    script = Path(__file__).with_name("read_otf2.py")
    content = json.loads(joules.execute("/usr/bin/python3", script, "out.otf2").stdout)
    result = Timeline(visits=[tuple(v) for v in content["visits"]], metrics=content["metrics"])
    result.take_power_from_metrics()
    return result


READERS = {"csv": read_csv, "pmt": read_pmt, "perfetto": read_perfetto, "otf2": read_otf2}
