"""The profiler's chunks as docs/recording-format.md specifies them, with none of joules' code."""

import collections
import itertools
import struct

import jrec
from jrec import signed, text, unsigned

FRAMES, STACKS = 13, 14
FUNCTION, STACK, SOURCE, NOTE = 1, 2, 3, 4
MS = 10**6
START = 10**9


def tally(period_ns=MS, kernel=0, lost=0, throttles=0, user_ns=0, system_ns=0):
    numbers = period_ns, kernel, lost, throttles, user_ns, system_ns
    return jrec.chunk(FRAMES, b"".join(map(unsigned, numbers)), series=1)


def function(name, module="/bin/solver", address=0, file=""):
    return unsigned(FUNCTION) + text(name) + text(module) + unsigned(address) + text(file)


def stack(caller, number):
    return unsigned(STACK) + unsigned(caller) + unsigned(number)


def sampled(samples, **fields):
    """From (time_ns, thread, frames). A frame is a name, or the arguments of function()."""
    functions, stacks, definitions, rows = {}, {}, [], []
    for time_ns, thread, frames in sorted(samples, key=lambda sample: sample[0]):
        number = 0
        for frame in frames:
            if frame not in functions:
                functions[frame] = len(functions) + 1
                definitions.append(function(frame) if isinstance(frame, str) else function(*frame))
            key = number, functions[frame]
            if key not in stacks:
                stacks[key] = len(stacks) + 1
                definitions.append(stack(*key))
            number = stacks[key]
        rows.append((time_ns, thread, number))
    chunks = [tally(**fields)]
    for first in range(0, len(definitions), 500):
        chunks.append(jrec.chunk(FRAMES, b"".join(definitions[first : first + 500])))
    for first in range(0, len(rows), 500):
        payload, last_ns, last_process, last_thread = b"", 0, 0, 0
        for time_ns, thread, number in rows[first : first + 500]:
            payload += unsigned(time_ns - last_ns) + signed(1 - last_process)
            payload += signed(thread - last_thread) + unsigned(number)
            last_ns, last_process, last_thread = time_ns, 1, thread
        chunks.append(jrec.chunk(STACKS, payload))
    return b"".join(chunks)


def running(frames, start_ms, end_ms, thread=1):
    """A sample in the middle of each millisecond. Frames are a list, or names between spaces."""
    frames = frames.split() if isinstance(frames, str) else frames
    return [(START + ms * MS + MS // 2, thread, frames) for ms in range(start_ms, end_ms)]


def write(directory, watts, more, host="n1", name=None, **channel):
    """The recording `r`, with one of `watts` for each millisecond."""
    counts = itertools.accumulate((1000 * value for value in watts), initial=0)
    readings = [(START + ms * MS, round(count)) for ms, count in enumerate(counts)]
    jrec.write(directory / "r" / f"{name or host}.jrec", host, readings, more, **channel)


class Scanner:
    def __init__(self, payload):
        self.payload, self.place = payload, 0

    def has_more(self):
        return self.place < len(self.payload)

    def unsigned(self):
        value = 0
        for shift in itertools.count(0, 7):
            self.place += 1
            value |= (self.payload[self.place - 1] & 0x7F) << shift
            if self.payload[self.place - 1] < 0x80:
                return value

    def text(self):
        length = self.unsigned()
        self.place += length
        return self.payload[self.place - length : self.place].decode()


def read_stacks(directory):
    """How many samples each stack of the recording `r` has, by its names between semicolons."""
    (path,) = (directory / "r").glob("*.jrec")
    content = path.read_bytes()
    names, stacks, counts = [None], [()], collections.Counter()
    for offset, kind, payload in jrec.chunks(content):
        scanner = Scanner(payload)
        (series,) = struct.unpack_from("<H", content, offset + 6)
        while kind == STACKS and scanner.has_more():
            *_, number = (scanner.unsigned() for _ in range(4))
            counts[";".join(stacks[number])] += 1
        while (kind, series) == (FRAMES, 0) and scanner.has_more():
            code = scanner.unsigned()
            if code == FUNCTION:
                names.append(scanner.text())
                scanner.text(), scanner.unsigned(), scanner.text()
            elif code == STACK:
                stacks.append((*stacks[scanner.unsigned()], names[scanner.unsigned()]))
            elif code == SOURCE:
                scanner.unsigned(), scanner.text(), scanner.unsigned()
            else:
                assert code == NOTE
                scanner.text()
    return counts


def folded(output):
    """Microjoules by stack."""
    lines = [line.rpartition(" ") for line in output.splitlines()]
    assert len({frames for frames, _, _ in lines}) == len(lines), "a stack stands twice"
    return {frames: int(count) for frames, _, count in lines}
