"""Real programs with NVIDIA's NVTX, in C and in Python."""

import shlex
import sys

import pytest
from injected import calls, nvtx_actor, said, unfinished
from support import PROGRAMS, regions


@pytest.fixture
def act(joules):
    return lambda script, *options: joules.run(*options, *nvtx_actor(script))


def test_ranges_nest_on_each_thread(act):
    summary = act("loop=3 [ push=step loop=2 [ push=halo pop ] thread [ push=io pop ] pop ]")
    assert calls(summary) == {"step": 3, "step/halo": 6, "io": 3}
    assert (summary["notes"], unfinished(summary)) == ([], set())


def test_a_range_has_the_energy_of_its_time(act, machine):
    machine.zone("intel-rapl:0", "package-0", watts=50)
    found = regions(act("sleep=100 push=work sleep=500 pop sleep=100"))["work"]
    assert found["seconds"] >= 0.5
    assert found["joules"] == pytest.approx(50 * found["seconds"], rel=0.25)


def test_every_form_of_call_and_of_message(act):
    summary = act("every-form mark=plain")
    pushed = ["push é€😀", "registered", "δ:registered ü"]
    paths = ["/".join(pushed[:depth]) for depth in (1, 2, 3)]
    assert calls(summary) == dict.fromkeys([*paths, "start wide", "start ex", "δ:start"], 1)
    assert [mark["text"] for mark in summary["marks"]] == [
        "mark wide",
        "mark ex",
        "δ:mark",
        "plain",
    ]
    assert not unfinished(summary)


def test_started_ranges_overlap_and_end_on_any_thread(act):
    summary = act("start=a start=b sleep=30 thread [ end=0 ] sleep=30 end=1 end=1 start=c")
    assert calls(summary) == {"a": 1, "b": 1, "c": 1}
    assert unfinished(summary) == {"c"}
    found = regions(summary)
    assert found["a"]["seconds"] >= 0.03
    assert found["b"]["seconds"] >= 0.06


def test_started_ranges_end_with_their_process(joules):
    first = shlex.join(map(str, nvtx_actor("start=a start=b fork [ start=c ] sleep=300 end=0")))
    summary = joules.run("sh", "-c", f"{first}; sleep 0.7")
    assert unfinished(summary) == {"b", "c"}
    found = regions(summary)
    assert found["c"]["seconds"] < 0.3 <= found["a"]["seconds"]
    assert 0.3 <= found["b"]["seconds"] < summary["seconds"] - 0.3


def test_each_domain_has_a_stack_of_its_own(act):
    summary = act("push=a domain=d push=b domain= pop sleep=30 domain=d pop")
    assert calls(summary) == {"a": 1, "a/d:b": 1, "d:b": 0}
    assert regions(summary)["d:b"]["seconds"] >= 0.03
    assert not unfinished(summary)


def test_shared_objects_share_ranges_and_domains(act):
    plugin = PROGRAMS / "injection/libnvtx_plugin.so"
    summary = act(f"domain=shared loop=2 [ push=outer plugin={plugin} ] push=after pop")
    assert calls(summary) == {"shared:outer": 2, "shared:outer/plug-in": 2, "shared:after": 1}


def test_a_child_of_fork_starts_afresh(act):
    summary = act("push=parent fork [ pop push=child pop ] push=later pop pop")
    assert calls(summary) == {"parent": 1, "child": 1, "parent/later": 1}
    assert not unfinished(summary)


def test_misuse_does_no_harm(act):
    summary = act("pop nulls thread [ push=left ]")
    assert calls(summary) == {"(unnamed)": 3, "left": 1}
    assert unfinished(summary) == {"left"}


def test_the_serial_numbers_of_pytorch_are_cut_off(act):
    names = ["aten::add, seq = 12, op_id = 34", "aten::add, op_id = 35, sizes = [[3], [3]]"]
    kept = ["packet, seq = 3 again", "a, seq = b"]
    summary = act(" ".join(f"'push={name}' pop" for name in names + kept))
    assert calls(summary) == {"aten::add": 2} | dict.fromkeys(kept, 1)


def test_long_names_that_differ_at_their_end_stay_apart(act):
    summary = act(" ".join(f"push={'é' * 600}{end} pop" for end in "aba"))
    assert list(calls(summary).values()) == [2, 1]
    assert all(name.startswith("é" * 400) and "\\x" not in name for name in calls(summary))


def test_endless_names_use_up_none_of_the_programs_own(act):
    summary = act("names=4100 +own -own")
    found = calls(summary)
    assert (found["name 4095"], found["(other names)"], found["own"]) == (1, 4, 1)
    assert "too many different names" in said(summary)


def test_pythons_nvtx_package(joules):
    program = """
import nvtx

@nvtx.annotate()
def forward():
    nvtx.push_range("layer", domain="model", color="red", payload=3)
    nvtx.pop_range(domain="model")

epoch = nvtx.start_range("epoch")
for _ in range(4):
    with nvtx.annotate("step"):
        forward()
nvtx.end_range(epoch)
nvtx.mark("done")
"""
    summary = joules.run(sys.executable, "-c", program)
    inner = {"step/forward": 4, "step/forward/model:layer": 4}
    assert calls(summary) == {"epoch": 1, "step": 4} | inner
    assert [mark["text"] for mark in summary["marks"]] == ["done"]
    assert not unfinished(summary)


def test_a_recording_gives_the_same_and_so_do_repeats(act, joules):
    summary = act("loop=9000 [ push=a push=b pop pop ] push=open", "--record", "r", "--repeat", "2")
    assert calls(summary) == calls(joules.report("r")) == {"a": 9000, "a/b": 9000, "open": 1}
    assert "unbalanced" not in said(summary)
