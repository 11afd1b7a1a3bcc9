"""Other people's logs, against the energies that are published with them."""

import pytest
from logs_support import joules_of
from pytest import approx
from support import channels, in_total, regions

WITHIN = 0.005


def test_mi300x(joules, data):
    expected = [605837.0, 267242.0, 271336.5, 275047.5, 279439.5, 258281.5, 269613.5, 265734.0]
    summary = joules.report(data / "logs/mi300x-8gpu/gpu_power.csv")
    assert joules_of(channels(summary)) == approx({f"card{n}": j for n, j in enumerate(expected)})
    assert summary["total"]["joules"] == approx(sum(expected))


@pytest.mark.parametrize(
    ("name", "watts", "wall"),
    [
        ("amd-genoa", 197.21, 34534.6),
        ("amd-milan", 114.64, 20630.1),
        ("intel-snowridge", 28.08, 7723.1),
        ("intel-knl", 96.48, None),
        ("intel-alderlake", 1.34, None),
    ],
)
def test_turbostat_and_yokogawa(joules, data, name, watts, wall):
    folder = data / "logs/intel-turbostat-yokogawa-ipmi" / name
    package = channels(joules.report(folder / "turbostat.txt"))["PkgWatt"]
    assert package["watts"] == approx(watts, rel=WITHIN)
    if wall:
        assert joules.report(folder / "yokogawa.csv")["total"]["joules"] == approx(wall, rel=WITHIN)
        assert "ipmitool" in joules("report", folder / "ipmi.txt", status=1).stderr


def test_nvidia_smi(joules, data):
    summary = joules.report(data / "logs/nvidia-smi-noheader/gpu_log.csv")
    assert summary["total"]["joules"] == approx(159221.0, rel=WITHIN)
    snapshots = sorted(data.glob("logs/nvidia-smi-snapshots/*/*-query.csv"))
    messages = [joules("report", path, status=1).stderr for path in snapshots]
    assert sum("has no energy: power.draw " in message for message in messages) == 12
    assert any("power.draw 631.95 W" in message for message in messages)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("square-a100", {"power": 1024.7, "power.draw": 1024.9, "power.draw.instant": 1025.0}),
        ("step-a100", {"power": 1580.3, "power.draw": 1492.8, "power.draw.instant": 1491.0}),
        ("step-rtx3090", {"power": 3439.7, "power.draw": 3272.0, "power.draw.instant": 3259.2}),
        ("step-k40m", {"power": 946.1, "power.draw": 974.7}),
    ],
)
def test_from_the_first_edge_to_the_end(joules, data, run, expected):
    folder = data / "traces/nvidia-smi-vs-meter" / run
    edges = [line.split(",")[0] for line in (folder / "phases.csv").read_text().splitlines()]
    (joules.directory / "all.csv").write_text(f"name,start,end\nall,{edges[1]},{edges[-1]}\n")
    for name, energy in expected.items():
        log = folder / ("meter.csv" if name == "power" else "nvidia-smi.csv")
        summary = joules.report(log, "--phases=all.csv", "--total", name, env={"TZ": "UTC-1"})
        assert regions(summary)["all"]["joules"] == approx(energy, rel=WITHIN)


def test_phases_shorter_than_a_gpus_updates_are_unresolved(joules, data):
    folder = data / "traces/nvidia-smi-vs-meter/square-a100"
    options = ("--phases", folder / "phases.csv")
    summary = joules.report(folder / "nvidia-smi.csv", *options, env={"TZ": "UTC-1"})
    assert joules_of(regions(summary)) == {"high": None, "low": None}
    meter = regions(joules.report(folder / "meter.csv", *options))
    assert (meter["high"]["watts"], meter["low"]["watts"]) == approx((192, 66), rel=WITHIN)


def test_rapl_bmc_and_wall_meter(joules, data):
    folder = data / "traces/rapl-bmc-wall-meter"
    for options, expected in [
        ((), [59453, 33810, 143071]),
        (("--total", "bmc_node_power_watt"), [53477, 30406, 127071]),
    ]:
        summary = joules.report(folder / "node.csv", "--phases", folder / "phases.csv", *options)
        assert [region["joules"] for region in summary["regions"]] == approx(expected, rel=WITHIN)
    summary = joules.report(folder / "rapl.csv")
    assert not summary["total"]["complete"]
    for event, expected in ("pkg", [8328.4, 4843.8, 20287.8]), ("ram", [1266.9, 1244.4, 6120.0]):
        sums = [
            sum(share["joules"] for share in region["channels"] if event in share["name"])
            for region in summary["regions"]
        ]
        assert sums == approx(expected, rel=WITHIN)


@pytest.mark.parametrize(
    ("name", "column", "total", "marked"),
    [
        ("ad4000-pmt-nvml", "gpu_instant", 1849.4, [201.0, 199.0, 202.9, 207.6]),
        ("ad4000-pmt-nvml", "gpu_average", 1863.0, [141.3, 136.0, 141.9, 147.7]),
        ("w7700-pmt-rocm", "device", 1446.8, [196.1, 195.9, 196.2, 196.4]),
    ],
)
def test_pmt(joules, data, name, column, total, marked):
    options = ("--total", column) if column == "gpu_average" else ()
    summary = joules.report(data / f"traces/pmt-dumps/{name}.log", *options)
    assert in_total(summary) == [column]
    assert summary["total"]["joules"] == approx(total, rel=WITHIN)
    assert [region["joules"] for region in summary["regions"]] == approx(marked, rel=WITHIN)
