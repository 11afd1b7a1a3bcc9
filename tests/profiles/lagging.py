"""A load of known power, and a sensor that shows it late, with none of joules' own code."""

from dataclasses import dataclass
from pathlib import Path

import jrec
import numpy as np
from support import PROGRAMS

TICK = 0.0005
START_NS = 1000 * 10**9
IDLE, BUSY = 60.0, 300.0


@dataclass
class Sensor:
    way: str
    period: float
    window: float
    lag: float
    tau: float = 0
    poll: float = 0.01

    def figures(self):
        """As an assessment would find them: a little off, and within their intervals."""
        doubt = 0.02 * self.period
        figures = {"period_seconds": (self.period, 0.999 * self.period, 1.001 * self.period)}
        for key in "window", "lag", *(["tau"] if self.tau else []):
            value = getattr(self, key) + doubt / 2
            figures[f"{key}_seconds"] = (value, value - doubt, value + doubt)
        return figures


class Load:
    """From (name, seconds, watts). The power is IDLE before it, and `after` later."""

    MARGIN = 8

    def __init__(self, phases, after=IDLE):
        self.phases, self.joules, self.seconds = [], {}, 0
        pieces = [np.full(round(self.MARGIN / TICK), IDLE)]
        for name, seconds, watts in phases:
            ticks = round(seconds / TICK)
            self.phases.append((name, self.seconds, self.seconds + ticks * TICK))
            self.joules[name] = self.joules.get(name, 0) + watts * ticks * TICK
            self.seconds += ticks * TICK
            pieces.append(np.full(ticks, float(watts)))
        self.watts = np.concatenate([*pieces, np.full(round(self.MARGIN / TICK), float(after))])

    def polls(self, sensor, seed, overtime):
        """The times of the polls, and what each saw: watts, or a counter's joules."""
        random = np.random.default_rng(seed)
        watts = self.watts.copy()
        if sensor.tau:
            kept = np.exp(-TICK / sensor.tau)
            for i in range(1, len(watts)):
                watts[i] = kept * watts[i - 1] + (1 - kept) * watts[i]
        ticks = np.arange(len(watts) + 1) * TICK - self.MARGIN
        used = np.concatenate([[0], np.cumsum(watts) * TICK])
        updates = np.arange(-2 - random.uniform(0, sensor.period), self.seconds + 4, sensor.period)
        ends = updates - sensor.lag
        shown = np.interp(ends, ticks, used) - np.interp(ends - sensor.window, ticks, used)
        shown /= sensor.window
        if sensor.way == "counter":
            shown = np.cumsum(shown * sensor.period)
        times = np.arange(0, self.seconds + overtime, sensor.poll)
        times[1:] += random.uniform(0, sensor.poll / 4, len(times) - 1)
        return times, shown[np.searchsorted(updates, times, side="right") - 1]

    def record(self, path, sensor, seed=0, overtime=0.0, more=b""):
        """As `joules run --record` would, if it read on for `overtime` after the command."""

        def ns(seconds):
            return START_NS + round(seconds * 1e9)

        counter = sensor.way == "counter"
        times, values = self.polls(sensor, seed, overtime)
        readings = [(ns(t), round(value * 1e6)) for t, value in zip(times, values, strict=True)]
        events = []
        for name, start, end in self.phases:
            events += [(ns(start), 1, jrec.BEGIN, name), (ns(end), 1, jrec.END, name)]
        channel = {"name": "gpu0", "id": "GPU-1", "sensor": "nvml", "component": "gpu"}
        channel |= {"count_joules": 1e-6 * counter, "max_watts": 400.0}
        path.mkdir(exist_ok=True)
        (path / "job.jrec").write_bytes(
            jrec.FILE_HEAD
            + jrec.record(jrec.HEADER, host="n1", run="job", named=1)
            + jrec.record(jrec.CHANNEL, period_ns=round(sensor.period * 1e9), **channel)
            + more
            + jrec.samples(0, readings, round(sensor.poll * 1e9), power=not counter)
            + jrec.events(events)
            + jrec.record(jrec.SPAN, number=1, start_ns=ns(0), end_ns=ns(self.seconds))
            + jrec.record(jrec.CLOCK, monotonic_ns=ns(self.seconds + overtime), last=1)
        )
        return path


def save(joules, channel, way, name="-", kind="real", status=0, env=None, **figures):
    """Gives the file, or the error. A figure is a number, or a value with its low and high."""
    words = [PROGRAMS / "profiles" / "save_profile", channel, way, name, kind]
    for key, figure in figures.items():
        words += [key, *(figure if isinstance(figure, tuple) else [figure] * 3)]
    done = joules.execute(*words, status=status, env=env)
    return done.stderr if status else Path(done.stdout.strip())


def holds(figure, truth):
    return figure["low"] - 1e-3 <= truth <= figure["high"] + 1e-3
