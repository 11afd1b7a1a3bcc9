"""What the tests of injection share."""

import shlex

from support import PROGRAMS, regions

VARIABLES = ["NVTX_INJECTION64_PATH", "OMP_TOOL_LIBRARIES", "CUDA_INJECTION64_PATH"]


def nvtx_actor(script):
    """The command for nvtx_actor.c."""
    return [PROGRAMS / "injection/nvtx_actor", *shlex.split(script)]


def calls(summary):
    found = {path: region["calls"] for path, region in regions(summary).items()}
    assert len(found) == len(summary["regions"]), "a path stands twice"
    return found


def unfinished(summary):
    return {path for path, region in regions(summary).items() if region["unfinished"]}


def said(summary):
    return "\n".join(summary["notes"])
