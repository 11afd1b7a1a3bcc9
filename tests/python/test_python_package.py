"""What the package promises beside its behaviour: types, a stable ABI, and a light import."""

import subprocess
import sys

import pytest
from python_runner import environment
from support import BUILD

pytestmark = pytest.mark.patient

USAGE = """
import joules
from typing import assert_type

@joules.measure
@joules.region("r")
def train(steps: int) -> str: ...

class Model:
    @joules.measure(sync=lambda: None)
    def fit(self) -> int: ...

    @joules.region
    async def serve(self, port: int) -> bytes: ...

async def main() -> None:
    assert_type(train(3), str)
    assert_type(Model().fit(), int)
    assert_type(await Model().serve(80), bytes)
    assert_type(train.measurements[0].channels["cpu0"].joules, float)
    with joules.measure("rapl") as m, joules.region("r"):
        assert_type(m.resolved, bool)
    train("three")  # type: ignore[arg-type]
    joules.work("flop", 3)  # type: ignore[arg-type]
"""


def test_a_type_checker_sees_through_the_decorators(joules, tmp_path):
    (tmp_path / "usage.py").write_text(USAGE)
    checker = [sys.executable, "-m", "mypy", "--strict", "--disable-error-code=empty-body"]
    # On this path it counts as installed, so its types are used only if it says that it has them.
    done = joules.start(*checker, "usage.py", env={"PYTHONPATH": str(BUILD / "python")})
    assert "Success" in done.communicate()[0]


def test_the_extension_exports_only_its_entry_and_uses_only_the_stable_abi(joules):
    extension = BUILD / "python/joules/_core.abi3.so"
    exported = subprocess.check_output(["nm", "-Dj", "--defined-only", extension], text=True)
    assert exported.split() == ["PyInit__core"]
    joules.execute(sys.executable, "-m", "abi3audit", "--assume-minimum-abi3=3.9", extension)


def test_a_first_measurement_imports_nothing_heavy(package, joules):
    code = """
import sys, time
before = set(sys.modules)
import joules
with joules.measure() as m, joules.region("r"):
    time.sleep(0.1)
m.joules
print(*set(sys.modules) - before)
"""
    added = joules.execute(sys.executable, "-S", "-c", code, env=environment()).stdout.split()
    assert "joules._core" in added
    assert not {"typing", "inspect", "re", "json", "ctypes", "threading"} & set(added)
