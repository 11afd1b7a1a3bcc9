"""The governor on the rows of a sweep, and the reading of such files."""

import csv
import json
from statistics import fmean

import made_up
import pytest

pytestmark = pytest.mark.patient


def table_of(path):
    programs = {}
    with path.open() as file:
        for row in csv.DictReader(file):
            programs.setdefault(row["program"], {})[row["mhz"]] = (
                float(row["seconds"]),
                float(row["watts"]),
            )
    return programs


def judged(results, path):
    """Each program's saving and slowdown, from its time at each clock and the file alone."""
    table = table_of(path)
    assert [result["name"] for result in results] == list(table)
    for result in results:
        rows, stays = table[result["name"]], result["residency"].items()
        seconds, watts = rows["1410"]
        assert sum(stay * seconds / rows[mhz][0] for mhz, stay in stays) == pytest.approx(120)
        saving = 1 - sum(stay * rows[mhz][1] for mhz, stay in stays) / (120 * watts)
        slowdown = sum(stay for _, stay in stays) / 120 - 1
        assert (result["saving"], result["slowdown"]) == pytest.approx((saving, slowdown), abs=1e-6)
        yield saving, slowdown


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("progress", "saving", "within"), [(0, 0.13, 15), (1, 0.155, 16)])
def test_the_real_programs(rehearse, data, progress, saving, within, seed):
    path = data / "sweeps/a100-programs/sweep.csv"
    results = rehearse(f"replay:{path},progress={progress},seed={seed}")
    savings, slowdowns = zip(*judged(results, path), strict=True)
    assert len(results) == 17
    assert fmean(savings) >= saving
    assert sum(slowdown <= 0.055 for slowdown in slowdowns) >= within
    hindsight = fmean(result["policies"]["fixed"]["saving"] for result in results)
    assert hindsight == pytest.approx(0.179, abs=0.0005)


@pytest.mark.parametrize(("progress", "share"), [(0, 13 / 17.9), (1, 15.5 / 17.9)])
def test_programs_and_cards_that_it_has_not_seen(rehearse, tmp_path, progress, share):
    """It must get the same share of what hindsight saves as on the real programs."""
    path = made_up.write_sweep(tmp_path / "s.csv", made_up.sweep_rows(2026, 60, scatter=0.002))
    results = rehearse(f"replay:{path},progress={progress}")
    savings, slowdowns = zip(*judged(results, path), strict=True)
    assert sum(slowdown <= 0.055 for slowdown in slowdowns) >= 57
    assert fmean(savings) >= share * fmean(each["policies"]["fixed"]["saving"] for each in results)


def test_it_sees_neither_the_name_nor_the_times(rehearse, tmp_path):
    rows = list(made_up.sweep_rows(5, 1, scatter=0))
    other = [["other", mhz, seconds * 1410 / mhz, *rest] for _, mhz, seconds, *rest in rows]
    [first] = rehearse(f"replay:{made_up.write_sweep(tmp_path / 'a.csv', rows)}")
    [second] = rehearse(f"replay:{made_up.write_sweep(tmp_path / 'b.csv', other)}")
    # The second only lasts longer: up to there, the same clocks were chosen.
    assert second["slowdown"] > first["slowdown"] + 0.02
    for mhz, seconds in first["residency"].items():
        assert second["residency"][mhz] >= seconds - 1e-6


@pytest.fixture
def clean(tmp_path):
    return made_up.write_sweep(tmp_path / "clean.csv", made_up.sweep_rows(7, 2))


def reordered(text):
    return "\n".join(",".join(["x", *reversed(line.split(","))]) for line in text.splitlines())


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", " , "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "A sweep of ours, in May\n\n" + text.replace("\np1,1410", "\n,,,\n\np1,1410"),
        lambda text: text.replace(made_up.COLUMNS, made_up.COLUMNS.upper()).rstrip(),
        lambda text: text.replace("\np1,1410", f"\n{made_up.COLUMNS}\np1,1410"),
        lambda text: "\n".join('"' + line.replace(",", '","') + '"' for line in text.splitlines()),
        lambda text: text.replace(",0,", ",,"),
        lambda text: text + text.split("\n", 1)[1],
        reordered,
    ],
)
def test_a_file_as_people_save_it(rehearse, clean, tmp_path, change):
    saved = tmp_path / "as saved, twice.csv"
    saved.write_text(change(clean.read_text()), newline="")
    pairs = zip(
        rehearse(f"replay:{saved},progress=1"), rehearse(f"replay:{clean},progress=1"), strict=True
    )
    for got, expected in pairs:
        assert got["name"] == expected["name"]
        assert got["residency"] == pytest.approx(expected["residency"])
        assert got["saving"] == pytest.approx(expected["saving"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no header"),
        ("program,mhz,seconds\na,1410,1\n", "no column 'watts'"),
        ("program,mhz,seconds,watts,watts\n", "two columns 'watts'"),
        ("program,mhz,seconds,watts\n", "no rows"),
        ("program,mhz,seconds,watts\na,1410,1,100\n", "only one clock"),
        ("program,mhz,seconds,watts\na,1410,1,100\na,705,2\n", "line 3: it has 3 cells"),
        ("program,mhz,seconds,watts\na,1410,1,5,100\n", "line 2: it has 5 cells"),
        ("program,mhz,seconds,watts\na,1410,fast,100\n", "line 2: seconds: 'fast'"),
        ("program,mhz,seconds,watts\na,1410,0,100\n", "line 2: seconds"),
        ("program,mhz,seconds,watts\n,1410,1,100\n", "a program's name"),
        ("program,mhz,seconds,watts\na,1410,1,100\na,705,1000,90\n", "no clock explains"),
        ("program,mhz,seconds,watts,dram_active\na,1410,1,100,85\n", "dram_active: '85'"),
        ("program;mhz;seconds;watts\na;1410;1,250;100\na;705;2,500;80\n", "decimals or thousands"),
        ("program,mhz,seconds,watts,limit_watts\n", "power limits"),
        ("program,mhz,seconds,watts\n" + "".join(f"p{n},1410,1,1\n" for n in range(1001)), "1000"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_file_that_cannot_be_read_says_why(joules, tmp_path, text, said):
    (tmp_path / "s.csv").write_text(text)
    assert said in joules("tune", "--device=replay:s.csv", status=125).stderr


def test_names_stay_text_from_csv_to_csv(joules, tmp_path):
    names = ["=1+1", '"a,b"', "</script>"]
    rows = [
        [name, mhz, 1410 / mhz, mhz / 10, 0, 0, 0, 0, 0] for name in names for mhz in (1410, 705)
    ]
    made_up.write_sweep(tmp_path / "s.csv", rows)
    joules("sweep", "--device=replay:s.csv", "-o", "again.csv")
    assert list(table_of(tmp_path / "again.csv")) == ["'=1+1", "a,b", "</script>"]
    again = json.loads(joules("tune", "--json", "--device=replay:again.csv").stderr)
    assert [each["name"] for each in again["tuned"]] == ["=1+1", "a,b", "</script>"]


def test_a_budget_that_was_not_kept_is_named(joules, data):
    device = f"replay:{data}/sweeps/a100-programs/sweep.csv"
    result = json.loads(joules("tune", "--json", "--device", device).stderr)
    over = {each["name"] for each in result["tuned"] if each["slowdown"] > 0.055}
    (note,) = [note for note in result["tuning"]["notes"] if note.startswith("OVER the budget")]
    assert set(note.partition(": ")[2].rstrip(".").split(", ")) == over
