"""Reads a recording's metrics as docs/recording-format.md specifies them."""

import struct
from collections import namedtuple

import jrec

Reading = namedtuple("Reading", "time_ns value enabled_ns running_ns")


class Scanner:
    def __init__(self, payload):
        self.payload = payload
        self.offset = 0

    def has_more(self):
        return self.offset < len(self.payload)

    def take(self, size):
        self.offset += size
        return self.payload[self.offset - size : self.offset]

    def unsigned(self):
        value = shift = 0
        while True:
            [byte] = self.take(1)
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def signed(self):
        value = self.unsigned()
        return -(value + 1) // 2 if value & 1 else value // 2

    def real(self):
        return struct.unpack("<d", self.take(8))[0]

    def text(self):
        return self.take(self.unsigned()).decode()

    def record(self):
        fields = {}
        while self.has_more():
            key = self.text()
            fields[key] = {b"i": self.signed, b"d": self.real, b"s": self.text}[self.take(1)]()
        return fields

    def metric_readings(self):
        time_ns = value = enabled_ns = waited_ns = 0
        while self.has_more():
            flags = self.unsigned()
            time_ns += self.unsigned()
            if flags & 1:
                value += self.signed()
            if flags & 2:
                enabled_ns += self.signed()
                waited_ns += self.signed()
            yield Reading(time_ns, value if flags & 1 else None, enabled_ns, enabled_ns - waited_ns)

    def sample_times(self):
        time_ns = 0
        while self.has_more():
            flags = self.unsigned()
            time_ns += self.unsigned()
            for _ in range(flags.bit_count()):
                self.unsigned()
            yield time_ns


class Recorded:
    """`joules run --record` with these arguments: its summary, and what its file holds."""

    def __init__(self, joules, *arguments, **options):
        self.summary = joules.run("--record", "run.joules", "--force", *arguments, **options)
        [path] = (joules.directory / "run.joules").glob("*.jrec")
        content = path.read_bytes()
        metrics, self.spans, self.power_times = [], {}, []
        for offset, kind, payload in jrec.chunks(content):
            [series] = struct.unpack_from("<H", content, offset + 6)
            scanner = Scanner(payload)
            if kind == jrec.METRIC:
                metrics.append(scanner.record() | {"readings": []})
            elif kind == jrec.METRIC_SAMPLES:
                metrics[series]["readings"] += scanner.metric_readings()
            elif kind == jrec.SAMPLES and series == 0:
                self.power_times += scanner.sample_times()
            elif kind == jrec.SPAN:
                span = scanner.record()
                self.spans[span["number"]] = span["start_ns"], span["end_ns"]
        self.metrics = {metric["name"]: metric for metric in metrics}
        assert len(self.metrics) == len(metrics), "a name stands twice"

    def readings(self, name):
        return self.metrics[name]["readings"]

    def count(self, name, span=1):
        """It fails unless there are readings exactly at the span's ends."""
        values = {reading.time_ns: reading.value for reading in self.readings(name)}
        start_ns, end_ns = self.spans[span]
        return (values[end_ns] - values[start_ns]) * self.metrics[name]["scale"]

    def levels(self, name):
        scale = self.metrics[name]["scale"]
        return [None if r.value is None else r.value * scale for r in self.readings(name)]

    def last_levels(self):
        return {name: self.levels(name)[-1] for name in self.metrics}

    def reported(self, name):
        [metric] = [metric for metric in self.summary["metrics"] if metric["name"] == name]
        return metric

    def refusals(self):
        """The reason and the fix for each name."""
        entries = [entry for entry in self.summary["unavailable"] if entry["sensor"] == "counters"]
        return {e["reason"].split(": ")[0]: f"{e['reason']}; {e['fix']}" for e in entries}
