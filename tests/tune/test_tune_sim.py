"""The governor on the simulated card, in virtual time."""

import json

import governor_survey as survey
import made_up
import pytest
from support import JOULES

pytestmark = pytest.mark.patient


@pytest.mark.parametrize(
    ("intensity", "watts", "mhz", "slowdown", "saving"),
    [
        (0.25, 230, 1080, 0, 22.3),
        (0.25, 230, 705, 34.8, 18.2),
        (14, 278, 1290, 5.1, 11.0),
        (14, 278, 705, 76.4, 20.1),
        (128, 180, 1080, 30.5, 30.3),
    ],
)
def test_the_card_is_the_published_model(joules, intensity, watts, mhz, slowdown, saving):
    arguments = ["--json", f"--device=sim:intensity={intensity}", f"--clocks={mhz}"]
    top, lower = json.loads(joules("sweep", *arguments).stderr)["programs"][0]["settings"]
    assert top["joules"] / top["seconds"] == pytest.approx(watts, abs=0.6)
    assert 100 * lower["slowdown"] == pytest.approx(slowdown, abs=0.06)
    assert 100 * lower["saving"] == pytest.approx(saving, abs=0.06)


def test_its_figures_follow_from_its_time_at_each_clock(rehearse):
    [result] = rehearse("sim:intensity=14,knee=1100,onchip=0.5", "--host-watts=80W")
    stays = [
        (seconds, *made_up.cost([14], int(mhz), 1100, 0.5))
        for mhz, seconds in result["residency"].items()
    ]
    seconds = sum(result["residency"].values())
    joules = sum(stay * energy / stretch for stay, stretch, energy in stays)
    default = 120 * made_up.cost([14], 1410, 1100, 0.5)[1]
    assert sum(stay / stretch for stay, stretch, _ in stays) == pytest.approx(120)
    assert result["slowdown"] == pytest.approx(seconds / 120 - 1)
    assert result["joules"] == pytest.approx(joules)
    assert result["saving"] == pytest.approx(1 - joules / default)
    with_host = 1 - (joules + 80 * seconds) / (default + 80 * 120)
    assert result["saving_with_host"] == pytest.approx(with_host)


def test_the_other_policies_against_a_search_of_all_clocks(rehearse):
    [result] = rehearse("sim:vary=0")
    clocks = range(705, 1411, 15)
    default = made_up.cost([0.25, 64], 1410)[1]
    costs = {mhz: made_up.cost([0.25, 64], mhz) for mhz in clocks}
    best = min((mhz for mhz in clocks if costs[mhz][0] <= 2.1), key=lambda mhz: costs[mhz][1])
    policies = result["policies"]
    assert policies["fixed"]["mhz"] == best
    assert policies["fixed"]["saving"] == pytest.approx(1 - costs[best][1] / default)
    pairs = [(made_up.cost([0.25], a), made_up.cost([64], b)) for a in clocks for b in clocks]
    least = min(a[1] + b[1] for a, b in pairs if a[0] + b[0] <= 2.1)
    # It may also share a phase between two clocks.
    assert 0 <= policies["oracle"]["saving"] - (1 - least / default) < 0.006
    assert policies["oracle"]["slowdown"] == pytest.approx(0.05)


def test_it_keeps_the_budget_and_matches_the_best_fixed_clock_everywhere():
    cases = list(survey.cases())
    results = survey.run_all(
        JOULES, [f"{each},seed={100 + n}" for n, (each, _) in enumerate(cases)]
    )
    assert sum(result["slowdown"] <= 0.055 for result in results) >= 0.95 * len(results)
    assert min(map(survey.gain, results)) >= -0.01
    long = [result for result, (_, far) in zip(results, cases, strict=True) if far]
    assert len(long) == 5
    assert min(map(survey.share_of_oracle, long)) >= 0.6
    assert max(result["policies"]["roofline"]["slowdown"] for result in results) > 0.12


@pytest.mark.parametrize(
    "source", ["gpm", "utilisation", "none", "pm,progress=1", "gpm,step=3s", "none,progress=1"]
)
def test_each_fallback_keeps_the_budget_and_saves(source):
    cases = [options for options, _ in survey.cases()][::3]
    results = survey.run_all(JOULES, [f"{o},source={source},seed={n}" for n, o in enumerate(cases)])
    assert sum(result["slowdown"] <= 0.055 for result in results) >= 0.95 * len(results)
    # 1350 MHz needs no governor, and saves at least 3.7% in all of these.
    assert min(result["saving"] for result in results) > 0.025
    assert sum(result["saving"] for result in results) / len(results) > 0.05


@pytest.mark.parametrize("budget", [0, 1, 2, 10, 30])
@pytest.mark.parametrize("options", ["duration=3s", "duration=20s,knee=1300", "limit=220,host=0.3"])
def test_any_budget_holds_also_for_a_short_or_capped_run(rehearse, budget, options):
    [result] = rehearse(f"sim:{options}", f"--budget={budget}%")
    assert result["slowdown"] <= budget / 100 + 0.005
    assert (result["saving"] > 0.005) == (budget > 0) or (budget, options) == (1, "duration=3s")


@pytest.mark.parametrize(
    "source", ["pm", "gpm", "pm,step=200ms", "utilisation,step=2s", "none,step=1s"]
)
@pytest.mark.parametrize(
    "change", ["drift=0.5", "drift=-0.5", "wander=0.5,phase=2s", "wander=0.3,phase=200ms"]
)
def test_work_whose_rate_changes_by_itself_is_not_taken_for_free_time(source, change):
    options = f"intensity=64,duration=300s,source={source},{change}"
    for result in survey.run_all(JOULES, [f"{options},seed={seed}" for seed in range(3)]):
        assert result["slowdown"] < 0.058
        assert result["saving"] > 0.03


def test_uneven_reports_cost_nothing_and_are_not_called_measured(rehearse):
    [result] = rehearse("sim:intensity=0.25,source=none,step=1s,phase=1s,wander=0.5")
    assert result["promise"] == "worst case"
    assert result["saving"] > 0.04


def test_a_card_that_clocks_down_when_idle_is_not_held_up(rehearse):
    [result] = rehearse("sim:intensity=64/0/0/0,idle=210")
    assert result["saving"] > 0.05
    assert result["policies"]["own_estimate"]["saving"] == pytest.approx(result["saving"], abs=0.01)


def test_its_own_estimates_are_near_the_truth(rehearse):
    for options in "phase=5s", "phase=10ms", "knee=1200,onchip=0.6", "source=gpm,intensity=14":
        [result] = rehearse(f"sim:{options}")
        own = result["policies"]["own_estimate"]
        assert own["slowdown"] == pytest.approx(result["slowdown"], abs=0.003)
        assert own["saving"] == pytest.approx(result["saving"], abs=0.01)


def test_a_hungry_host_makes_slowing_a_loss(rehearse):
    [alone] = rehearse("sim:intensity=128", "--budget=30%")
    [hosted] = rehearse("sim:intensity=128", "--budget=30%", "--host-watts=0.6kW")
    assert alone["slowdown"] > 0.25
    assert hosted["slowdown"] < 0.01
    assert hosted["saving_with_host"] > -0.002


def test_progress_shows_what_no_counter_does(rehearse):
    [blind] = rehearse("sim:intensity=0.25,source=none")
    [told] = rehearse("sim:intensity=0.25,source=none,progress=1")
    assert (blind["promise"], told["promise"]) == ("worst case", "measured")
    assert blind["saving"] < 0.06
    assert told["saving"] > 0.2


def test_short_phases_get_one_steady_clock(rehearse):
    [result] = rehearse("sim:phase=10ms,latency=100ms")
    assert result["changes"] < 120


def test_a_dry_run_places_the_phases_and_changes_nothing(rehearse):
    [result] = rehearse("sim:intensity=1/100", "--dry-run")
    assert result["residency"] == {"1410": pytest.approx(120)}
    assert (result["method"], result["changes"]) == ("predicted", 0)
    phases = {phase["bound"]: phase for phase in result["phases"][:2]}
    assert phases["memory"]["flop_per_byte"] == pytest.approx(1, rel=0.03)
    assert phases["compute"]["flop_per_byte"] == pytest.approx(100, rel=0.03)
    assert phases["memory"]["mhz"] < 1100 < 1250 < phases["compute"]["mhz"]
    assert result["saving"] == pytest.approx(result["policies"]["oracle"]["saving"], abs=0.025)


def test_a_short_dry_run_plans_within_the_budget(rehearse):
    [result] = rehearse("sim:phase=1s,vary=0,duration=3s", "--dry-run")
    assert result["slowdown"] <= 0.055
    assert result["saving"] > 0.12


def test_every_format_says_that_it_is_simulated(joules):
    text = joules("tune", "--device=sim")
    assert text.stdout == ""
    assert "SIMULATED tuning" in text.stderr
    assert "plain roofline" in text.stderr
    summary = json.loads(joules("tune", "--device=sim", "--json").stderr)
    assert summary["total"]["source"] == summary["channels"][0]["method"] == "simulated"
    assert summary["total"]["joules"] == summary["tuned"][0]["joules"]
    assert summary["tuned"][0]["method"] == "simulated"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--budget=0.05 true", "write 5% or 0.05%"),
        ("--budget=-1% true", "not a slowdown"),
        ("--budget=5x true", "not a slowdown"),
        ("--host-watts=lots true", "--host-watts"),
        ("--activity=dcgm true", "not pm, gpm, utilisation or none"),
        ("", "name a command"),
        ("--device=sim true", "runs no command"),
        ("--device=sim:speed=2", "unknown option 'speed'"),
        ("--device=sim:intensity=1/", "such as 0.25/64"),
        ("--device=sim:intensity=-1", "such as 0.25/64"),
        ("--device=sim:latency=9s", "from 0 to 2 s"),
        ("--device=sim -f csv", "it has no csv"),
        ("--device=replay", "name a sweep's file"),
        ("--device=replay:absent.csv", "absent.csv"),
        ("--dry-run true", "try --device sim"),
    ],
)
def test_wrong_usage_names_its_cause(joules, arguments, said):
    assert said in joules("tune", *arguments.split(), status=125).stderr


def test_the_keys_take_units_and_zero(rehearse):
    plain = rehearse("sim:duration=10s,knee=1200,limit=200,noise=0.05,latency=0ms")
    assert rehearse("sim:duration=10s,knee=1200MHz,limit=200W,noise=5%,latency=0") == plain
