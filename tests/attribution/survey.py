"""Prints the simulated figures of docs/attribution.md and docs/profiler.md. It takes 15 minutes.

PYTHONPATH=tests build/venv/bin/python tests/attribution/survey.py [cases] [mixed] [sampled]
"""

import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scenes import HOT_AND_COLD, IDLE, Program, Sensor, Step, profiled, record
from support import JOULES, regions

LOCKED = [HOT_AND_COLD[0], Step("cold", 0.003, 100 - IDLE)]
FIXED_WORK = [Step("hot", 0.002, 100 - IDLE, 0.4), HOT_AND_COLD[1]]

# Runs, seconds, steps, their jitter, and the sensor.
CASES = {
    "counter": (200, 60, HOT_AND_COLD, 0.2, {}),
    "10 s": (40, 10, HOT_AND_COLD, 0.2, {}),
    "5 W of noise": (40, 60, HOT_AND_COLD, 0.2, {"noise": 5}),
    "25 ms of each 100": (40, 60, HOT_AND_COLD, 0.2, {"counter": False, "window": 0.025}),
    "1 ms filter": (40, 60, HOT_AND_COLD, 0.2, {"tau": 0.001}),
    "fixed work": (40, 60, FIXED_WORK, 0.2, {}),
    "locked, 2% jitter": (40, 60, LOCKED, 0.02, {}),
    "locked": (40, 60, LOCKED, 0, {}),
}


def report(path):
    return json.loads(subprocess.check_output([JOULES, "report", "--json", path]))


def show(title, runs, results):
    """From (joules, low, high, truth) of the runs that gave a figure."""
    errors = [100 * (joules / truth - 1) for joules, _, _, truth in results] or [np.nan]
    held = sum(low <= truth <= high for _, low, high, truth in results)
    print(
        f"{title:<20} {len(results)} of {runs} regressed, error {np.mean(errors):+.1f}"
        f" ± {np.std(errors):.1f}%, at most {np.max(np.abs(errors)):.1f}%, held in {held}",
        flush=True,
    )


def cases(path):
    for title, (runs, seconds, steps, jitter, fields) in CASES.items():
        results = []
        for seed in range(runs):
            program = Program(seconds, seed).loop(steps, jitter)
            sensor = Sensor(lag=program.random.uniform(0, 0.1), **fields)
            hot = regions(report(record(path, program, sensor)))["hot"]
            if hot["method"] == "regressed":
                results.append((hot["joules"], hot["low"], hot["high"], program.during("hot")))
        show(title, runs, results)


def sampled(path, runs=20):
    for hertz in 276, 420, 724, 1618, 2618:
        results = []
        for seed in range(runs):
            program = Program(60, seed).loop(HOT_AND_COLD)
            found = report(profiled(path, program, Sensor(), 1 / hertz))["functions"]
            hot = next(function for function in found if function["name"] == "hot")
            if hot["method"] == "regressed":
                results.append((hot["self_joules"], hot["low"], hot["high"], program.during("hot")))
        show(f"{hertz} Hz", runs, results)


def any_scene(seed):
    """Half of them repeat almost exactly, and a quarter of the sensors have a filter."""
    random = np.random.default_rng([1, seed])

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    steps = [
        Step(name, 0.0005 * 120 ** random.uniform(), random.uniform(20, 250))
        for name in "abc"[: one_of(1, 2, 2, 3)]
    ]
    if len(steps) == 1 or random.random() < 0.4:
        steps.append(Step(None, one_of(0.0001, 0.002, 0.02), one_of(0, 60)))
    jitter = one_of(0, 0.005, 0.02, 0.1, 0.2, 0.5)
    program = Program(one_of(4, 6, 10, 30, 60), seed).loop(steps, jitter, start=one_of(0, 0.5))
    period = one_of(0.1, 0.1, 0.1013, 0.09999, 0.02, 0.000976)
    counter = period < 0.01 or random.random() < 0.6
    sensor = Sensor(
        counter,
        period,
        window=None if counter else period * one_of(0.25, 1, 1, 10),
        lag=period * one_of(0, 0.03, 0.3, 1, 2),
        tau=one_of(0, 0, 0, period / 30),
        noise=one_of(0, 0.3, 1, 3),
        poll=one_of(0.01, 0.0101, 0.0503) if period > 0.05 else one_of(0.005, 0.0101),
        declared=one_of(None, None, 0),
    )
    return program, sensor, jitter


def mixed(path, runs=400):
    counts = {kind: collections.Counter() for kind in ("varied", "almost exact")}
    for seed in range(runs):
        program, sensor, jitter = any_scene(seed)
        count = counts["varied" if jitter >= 0.1 else "almost exact"]
        for name, region in regions(report(record(path, program, sensor))).items():
            count[region["method"]] += 1
            if region["method"] == "regressed":
                truth = program.during(name)
                miss = max(region["low"] - truth, truth - region["high"]) / truth
                count["held"] += int(miss <= 0)
                count["outside by over 5%"] += int(miss > 0.05)
                if miss > 0.05:
                    print(f"  seed {seed}: {name} has {region['joules'] / truth:.2f} of its joules")
    for kind, count in counts.items():
        print(kind, dict(count))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cases, mixed, sampled)}
    with tempfile.TemporaryDirectory() as directory:
        for name in sys.argv[1:] or parts:
            parts[name](Path(directory))
