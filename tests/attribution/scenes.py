"""Programs of known power, and sensors that watch them, with none of joules' own code."""

from dataclasses import dataclass, field

import jrec
import numpy as np

from profiler import stack_chunks

START_NS = 1000 * 10**9
IDLE = 60.0


def ns(seconds):
    return START_NS + np.rint(np.asarray(seconds) * 1e9).astype(np.int64)


@dataclass
class Step:
    """A call lasts about `seconds`. It adds `watts` to the idle power, and `joules` in all."""

    name: str | None
    seconds: float
    watts: float
    joules: float = 0


HOT_AND_COLD = [Step("hot", 0.002, 300 - IDLE), Step("cold", 0.005, 100 - IDLE)]


@dataclass
class Program:
    seconds: float
    seed: int = 0
    calls: list = field(default_factory=list)  # thread, name, starts, ends, added watts

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)

    def loop(self, steps, jitter=0.2, thread=1, start=0.0, end=None, outer=None, shuffled=False):
        """Repeats the steps. Their lengths are log-normal, and each round may be a region."""
        end = self.seconds if end is None else end
        means = np.array([step.seconds for step in steps])
        rounds = int(1.2 * (end - start) / means.sum()) + 2
        kinds = np.tile(np.arange(len(steps)), (rounds, 1))
        kinds = self.random.permuted(kinds, axis=1) if shuffled else kinds
        lengths = means[kinds] * self.random.lognormal(-(jitter**2) / 2, jitter, kinds.shape)
        edges = start + np.concatenate([[0], np.cumsum(lengths)])
        starts, ends = edges[:-1].reshape(kinds.shape), edges[1:].reshape(kinds.shape)
        whole = ends[:, -1] <= end
        kinds, starts, ends = kinds[whole], starts[whole], ends[whole]
        if outer:
            self.calls.append((thread, outer, starts[:, 0], ends[:, -1], np.zeros(len(kinds))))
        for number, step in enumerate(steps):
            begin, finish = starts[kinds == number], ends[kinds == number]
            watts = step.watts + step.joules / (finish - begin)
            name = step.name and (f"{outer}/{step.name}" if outer else step.name)
            self.calls.append((thread, name, begin, finish, watts))
        return self

    def wrap(self, outer):
        """Puts all of the first thread's time into one region."""
        self.calls = [(t, path and f"{outer}/{path}", *rest) for t, path, *rest in self.calls]
        self.calls.append((1, outer, np.zeros(1), np.array([self.seconds]), np.zeros(1)))

    def used(self, times):
        """The joules from time 0 to each of these."""
        edges = np.concatenate([[-1e3], *(np.r_[c[2], c[3]] for c in self.calls), [1e4]])
        changes = np.concatenate([[IDLE], *(np.r_[c[4], -c[4]] for c in self.calls), [0]])
        order = np.argsort(edges, kind="stable")
        edges, watts = edges[order], np.cumsum(changes[order])
        joules = np.concatenate([[0], np.cumsum(watts[:-1] * np.diff(edges))])
        return np.interp(times, edges, joules) - np.interp(0, edges, joules)

    def during(self, path):
        """The joules while any thread was inside."""
        calls = [call for call in self.calls if call[1] == path]
        starts, ends = (np.sort(np.concatenate([call[i] for call in calls])) for i in (2, 3))
        apart = starts[1:] > ends[:-1]
        return (self.used(ends[np.r_[apart, True]]) - self.used(starts[np.r_[True, apart]])).sum()

    def added(self, path):
        """The joules above idle that its own threads used."""
        return sum((c[4] * (c[3] - c[2])).sum() for c in self.calls if c[1] == path)

    def events(self):
        """At one time, ends come before beginnings, and inner regions lie inside outer ones."""
        events = []
        for thread, path, starts, ends, _ in self.calls:
            if path:
                *outer, name = path.split("/")
                events += [
                    (t, 1 + len(outer), thread, jrec.BEGIN, name) for t in ns(starts).tolist()
                ]
                events += [(t, -len(outer), thread, jrec.END, name) for t in ns(ends).tolist()]
        return jrec.events([(time, *rest) for time, _, *rest in sorted(events)])


@dataclass
class Sensor:
    counter: bool = True
    period: float = 0.1
    window: float | None = None
    lag: float = 0.003
    tau: float = 0
    noise: float = 1.0  # watts, in each update
    poll: float = 0.01
    late: float = 0.0002  # a poll may come by this much
    declared: float | None = None
    name: str = "gpu0"
    gain: float = 1

    def shown(self, program, times):
        if not self.tau:
            return program.used(times)
        # A first-order filter is a delay of a length that is exponentially distributed.
        delays = -self.tau * np.log(1 - (np.arange(400) + 0.5) / 400)
        return program.used(times[:, None] - delays).mean(axis=1)

    def polls(self, program):
        """The times of the polls, and what each saw: watts, or a counter's joules."""
        random, window = program.random, self.window or self.period
        updates = np.arange(-random.uniform(1, 2) * self.period, program.seconds + 1, self.period)
        ends = updates - self.lag
        watts = (self.shown(program, ends) - self.shown(program, ends - window)) / window
        watts = np.maximum(self.gain * watts + random.normal(0, self.noise, len(watts)), 0.01)
        values = np.cumsum(watts * self.period) if self.counter else watts
        times = np.arange(0, program.seconds + 0.15, self.poll)
        times[1:] += random.uniform(0, self.late, len(times) - 1)
        return times, values[np.searchsorted(updates, times, side="right") - 1]

    def chunks(self, program, series):
        times, values = self.polls(program)
        readings = zip(ns(times).tolist(), np.rint(values * 1e6).astype(int).tolist(), strict=True)
        channel = {"name": self.name, "id": self.name, "sensor": "simulated", "max_watts": 900.0}
        channel |= {"component": self.name[:-1], "count_joules": 1e-6 * self.counter}
        channel["period_ns"] = round(
            1e9 * (self.period if self.declared is None else self.declared)
        )
        return jrec.record(jrec.CHANNEL, series, **channel) + jrec.samples(
            series, readings, round(self.poll * 1e9), power=not self.counter
        )


def record(path, program, *sensors, idle=0.0, host="n1", more=b"", marked=True):
    """As `joules run --record` would. The first `idle` seconds are those of --idle."""
    start, end, last = ns([idle, program.seconds, program.seconds + 0.14]).tolist()
    path.mkdir(exist_ok=True)
    (path / f"{host}.jrec").write_bytes(
        jrec.FILE_HEAD
        + jrec.record(jrec.HEADER, host=host, run="job", named=1)
        + b"".join(sensor.chunks(program, i) for i, sensor in enumerate(sensors))
        + more
        + (program.events() if marked else b"")
        + (jrec.record(jrec.SPAN, number=0, start_ns=START_NS, end_ns=start) if idle else b"")
        + jrec.record(jrec.SPAN, number=1, start_ns=start, end_ns=end, exit_status=0)
        + jrec.record(jrec.CLOCK, monotonic_ns=last, last=1)
    )
    return path


def profiled(path, program, sensor, period):
    """As `joules run --profile --record` would, of a program with no marks and one thread."""
    times = np.arange(program.random.uniform(0, period), program.seconds, period)
    samples = []
    for thread, name, starts, ends, _ in program.calls:
        call = np.searchsorted(starts, times, side="right") - 1
        inside = times[(call >= 0) & (times < ends[call])]
        samples += [(time, thread, ["main", name]) for time in ns(inside).tolist()]
    stacks = stack_chunks.sampled(samples, period_ns=round(period * 1e9))
    return record(path, program, sensor, more=stacks, marked=False)
