import importlib.util
import os
import subprocess
from pathlib import Path

import pytest
from support import AS_USER

SOURCES = Path(__file__).parent / "programs"
# A call in tail position would otherwise become a jump, which leaves no frame.
OPTIMISED = ["-O2", "-fomit-frame-pointer", "-fno-optimize-sibling-calls"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles as a user would, with none of the project's flags and no sanitizer."""
    directory = tmp_path_factory.mktemp("programs")

    def build(name, *flags, sources=("burner.c", "twin.c"), compiler="gcc"):
        if not (directory / name).exists():
            files = [SOURCES / source for source in sources]
            command = [compiler, *OPTIMISED, *flags, *files, "-pthread", "-o", name]
            subprocess.run(command, cwd=directory, check=True)
        return directory / name

    return build


@pytest.fixture(scope="session")
def borrow():
    """A module from another folder of tests."""

    def borrow(path):
        spec = importlib.util.spec_from_file_location(Path(path).stem, SOURCES.parents[1] / path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return borrow


@pytest.fixture
def burner(build):
    return build("burner", "-g")


@pytest.fixture
def kernel_like(build):
    """The environment in which perf_event_open acts as programs/standin.c says."""
    library = build("standin.so", "-shared", "-fPIC", "-D_GNU_SOURCE", sources=["standin.c"])
    order = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    return lambda kind: {"LD_PRELOAD": str(library), "PERF_STANDIN": kind} | order


@pytest.fixture
def profile(joules, machine):
    """Samples a command as an ordinary user, under a steady 50 W, into the recording `r`."""
    machine.zone("intel-rapl:0", "package-0", watts=50)

    def profile(*command, rate="--profile=1000", options=(), through=AS_USER, **more):
        arguments = [rate, "--record", "r", "--force", *options, "--", *command]
        return joules.run(*arguments, through=through, **more)

    return profile
