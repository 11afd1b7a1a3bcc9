"""A sensor worked out on a fine grid of time, which shares nothing with the command's own sums."""

import json

import numpy as np
from support import channels

START = 1_700_000_000
LOW, HIGH = 100, 300


def assess(joules, *arguments, **options):
    return json.loads(joules("assess", "--json", *arguments, **options).stdout)


def rated(joules, *arguments, name, **options):
    return channels(assess(joules, *arguments, **options))[name]


def holds(channel, key, truth):
    low, high = channel["intervals"][key]
    return (low is None or low <= truth) and truth <= high


class Bench:
    """A load that is low but for its bursts. Times are in seconds from 0."""

    def __init__(self, directory, bursts, seconds, grid=1e-4, seed=1):
        self.directory = directory
        self.bursts = bursts
        self.seconds = seconds
        self.grid = grid
        self.random = np.random.default_rng(seed)
        self.times = np.arange(0, seconds, grid)
        edges = np.ravel(bursts)
        self.watts = LOW + (HIGH - LOW) * (np.searchsorted(edges, self.times + grid / 2) % 2.0)

    @classmethod
    def random_load(cls, directory, period, periods=300, seed=1):
        dwells = period * np.random.default_rng(seed).uniform(0.1, 2.5, 2 * periods)
        edges = 3 * period + np.cumsum(dwells)
        edges = edges[edges < (periods - 3) * period]
        bursts = edges[: len(edges) // 2 * 2].reshape(-1, 2)
        return cls(directory, bursts, periods * period, period / 500, seed)

    def updates(self, period, window, lag=0, tau=0, noise=5, gain=1, offset=0):
        watts = self.watts
        if tau:
            memory = np.exp(-np.arange(0, 10 * tau, self.grid) / tau)
            size = len(watts) + len(memory)
            spectrum = np.fft.rfft(watts - LOW, size) * np.fft.rfft(memory / memory.sum(), size)
            watts = LOW + np.fft.irfft(spectrum, size)[: len(watts)]
        area = np.cumsum(watts - LOW) * self.grid
        ticks = np.arange(self.random.uniform(-period, 0), self.seconds, period)
        ends = ticks - lag - self.grid
        window = max(window, self.grid)
        seen = np.interp(ends, self.times, area) - np.interp(ends - window, self.times, area)
        noises = self.random.normal(0, noise, len(ticks))
        return ticks, gain * (LOW + seen / window) + offset + noises

    def poll(self, ticks, values, every):
        times = np.cumsum(every * self.random.uniform(0.8, 1.2, int(self.seconds / every)))
        times = times[times < self.seconds]
        return times, values[np.searchsorted(ticks, times) - 1]

    def write(self, name, times, start=START, **columns):
        titles = [
            f"{title} [{'J' if title == 'energy' else 'W'}]".replace("_", ".") for title in columns
        ]
        rows = zip(times + start, *columns.values(), strict=True)
        lines = [",".join(f"{cell:.6f}" for cell in row) for row in rows]
        (self.directory / name).write_text("\n".join([",".join(["time", *titles]), *lines, ""]))
        return name

    def log(self, period, window, every=None, **options):
        times, watts = self.poll(*self.updates(period, window, **options), every or period / 8)
        return self.write("log.csv", times, power=watts.round(2))

    def phases(self, high="high", low="low", shift=0):
        start = START + shift
        rows = [f"{start + a:.6f},{high}\n{start + b:.6f},{low}\n" for a, b in self.bursts]
        end = f"{start + self.seconds:.6f},end\n"
        (self.directory / "phases.csv").write_text("".join(["time,phase\n", *rows, end]))
        return "phases.csv"

    def meter(self, every=0.002, start=START):
        times = np.arange(0, self.seconds, every)
        watts = np.interp(times, self.times, self.watts) + self.random.normal(0, 1, len(times))
        return self.write("meter.csv", times, start, power=watts)
