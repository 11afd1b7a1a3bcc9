"""Injection is on by default, and must leave a program's own regions as they are without it."""

import random

import pytest
from injected import calls, nvtx_actor, said, unfinished
from support import regions


def test_a_range_nests_in_the_current_region(joules):
    summary = joules.run(*nvtx_actor("+solve loop=2 [ push=kernel pop ] -solve"))
    assert calls(summary) == {"solve": 1, "solve/kernel": 2}
    assert summary["notes"] == []


def test_a_region_interrupts_the_range_around_it_and_the_user_is_told(joules):
    script = "push=epoch push=batch loop=2 [ +step sleep=40 push=op pop -step ] sleep=20 pop pop"
    summary = joules.run(*nvtx_actor(script))
    assert calls(summary) == {"epoch": 1, "epoch/batch": 1, "step": 2, "step/op": 2}
    assert not unfinished(summary)
    found = regions(summary)
    assert found["epoch/batch"]["seconds"] >= 0.02
    assert found["epoch"]["seconds"] + found["step"]["seconds"] <= summary["seconds"]
    [note] = summary["notes"]
    assert "'epoch'" in note
    assert "'step'" in note


def test_a_range_without_an_end_ends_with_its_region(joules):
    summary = joules.run(*nvtx_actor("loop=200 [ +step push=leak -step ] push=last pop"))
    assert calls(summary) == {"step": 200, "step/leak": 200, "last": 1}
    assert unfinished(summary) == {"step/leak"}


def test_a_range_with_the_name_of_a_region_is_kept_apart(joules):
    summary = joules.run(*nvtx_actor("push=step +step -step pop +step -step"))
    assert calls(summary) == {"step": 2, "step (injected)": 1}


def test_ranges_that_pile_up_hide_no_region(joules):
    summary = joules.run(*nvtx_actor("+all loop=300 [ push=leak +step -step ] -all"))
    assert (calls(summary)["all"], calls(summary)["all/step"]) == (1, 300)
    assert not unfinished(summary) & {"all", "all/step"}
    assert "too many injected ranges were open" in said(summary)


def test_ranges_leave_room_in_the_tree(joules):
    outer = " ".join(f"push=outer{number} names=4000 pop" for number in range(5))
    summary = joules.run(*nvtx_actor(f"{outer} +own +inner -inner -own"))
    assert (calls(summary)["own"], calls(summary)["own/inner"]) == (1, 1)
    assert "count only as a part of their parents" in said(summary)


@pytest.mark.parametrize("seed", range(5))
def test_no_order_of_calls_changes_a_region(joules, seed):
    words = ["+a", "+b", "-a", "-b", "-a", "-b", "push=a", "push=x", "pop", "pop", "start=b"]
    words += ["end=0", "domain=d", "domain="]
    command = nvtx_actor(" ".join(random.Random(seed).choices(words, k=1500)))

    def own(*options):
        summary = joules.run(*options, *command)
        return {
            path: (region["calls"], region["unfinished"])
            for path, region in regions(summary).items()
            if region["name"] in ("a", "b")
        }

    alone = own("--inject", "none")
    assert len(alone) > 10
    assert own() == alone
