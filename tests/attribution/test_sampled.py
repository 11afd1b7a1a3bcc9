"""Functions that are far shorter than the sensor's period, from simulated samples of the stack."""

import pytest
from pytest import approx
from scenes import HOT_AND_COLD, Program, Sensor, profiled
from support import by_name

pytestmark = pytest.mark.patient


def functions(joules, program, hertz):
    path = profiled(joules.directory / "r", program, Sensor(), 1 / hertz)
    return by_name(joules.report(path)["functions"])


@pytest.mark.parametrize(("hertz", "error"), [(724, 0.15), (1618, 0.06), (2618, 0.04)])
@pytest.mark.parametrize("seed", range(3))
def test_chance_in_the_samples_does_not_pull_the_powers_together(joules, hertz, error, seed):
    program = Program(60, seed).loop(HOT_AND_COLD)
    found = functions(joules, program, hertz)
    for name in "hot", "cold":
        assert found[name]["method"] == "regressed"
        assert found[name]["self_joules"] == approx(program.during(name), rel=error)
        assert found[name]["low"] <= program.during(name) <= found[name]["high"]


def test_samples_that_are_further_apart_than_a_call_is_long_tell_only_time(joules):
    found = functions(joules, Program(60, 1).loop(HOT_AND_COLD), 276)
    assert (found["hot"]["method"], found["hot"]["low"]) == ("time", None)
    assert found["hot"]["watts"] == approx(1100 / 7, rel=0.01)
    assert "--profile=" in found["hot"]["reason"]
