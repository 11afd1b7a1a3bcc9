"""Runs rig.c, and reads the survey that it prints."""

import json
import os
from contextlib import contextmanager
from itertools import pairwise

from support import PROGRAMS, by_name

RIG = PROGRAMS / "loads/loads_rig"
# A load on a large machine's every CPU would starve the tests' own threads.
FEW_CPUS = sorted(os.sched_getaffinity(0))[:3]


def on_cpus(cpus):
    return ["taskset", "-c", ",".join(map(str, cpus))]


def parse(output):
    result = json.loads(output)
    return result | {key: by_name(result[key]) for key in ("mechanisms", "conditions")}


def survey(joules, device, steps="", sensors="", cpus=FEW_CPUS):
    env = {"JOULES_SENSORS": sensors}
    return parse(joules.execute(*on_cpus(cpus), RIG, device, *steps.split(), env=env).stdout)


def complaint(joules, device, sensors="", status=1):
    return joules.execute(RIG, device, env={"JOULES_SENSORS": sensors}, status=status).stderr


@contextmanager
def opened(joules, device, steps):
    """Gives the process once its rig is open."""
    with joules.start(*on_cpus(FEW_CPUS), RIG, device, *steps.split()) as process:
        try:
            assert process.stderr.readline() == "open\n"
            yield process
        finally:
            process.kill()


def gaps(mechanism, since=0):
    """From the start of each poll to that of the next."""
    return [b[0] - a[0] for a, b in pairwise(mechanism["polls"]) if a[0] >= since]


def values(mechanism):
    return [value for _, _, value in mechanism["polls"]]
