"""Each tool's log, with energies that are worked out by hand."""

import jrec
import pytest
from logs_support import Logs, joules_of, remarks, table
from pytest import approx
from support import channels, in_total, notes, regions

UNIX = 1738324800  # 2025-01-31 12:00:00 UTC
STEADY = table("time [s],power [W]", (f"{UNIX + t},100" for t in range(11)))


@pytest.fixture
def logs(joules):
    return Logs(joules)


@pytest.mark.parametrize(
    ("header", "row", "marker"),
    [
        (None, "S {t}.000 {w} 7", 'M {t}.000 0 "{name}"'),
        ("timestamp device", "{t}.000 {w}", 'M {t}.000 0 "{name}"'),
        ("timestamp device", "{unix}.000 {w}", 'M {t}.000 "{name}"'),
        ("timestamp device", "{unix}.000 {w}", 'M {unix}.000 "{name}"'),
        (None, "{unix}.000 {w}", 'M {unix}.000 "{name}"'),
    ],
)
def test_pmt_dialects(logs, header, row, marker):
    names = {1: "start", 2: "solve_begin", 4: "solve_end", 5: "end", 6: "weekend", 8: "start x"}
    lines = []
    for t in range(11):
        lines.append(row.format(t=t, unix=UNIX + t, w=10 * t))
        if t in names:
            lines.append(marker.format(t=t, unix=UNIX + t, name=names[t]))
    summary = logs.report(table(header, lines))
    assert [channel["joules"] for channel in summary["channels"]] == approx([500])
    assert joules_of(regions(summary)) == approx({"region 1": 120, "region 1/solve": 60})
    marks = {mark["text"]: mark["seconds"] for mark in summary["marks"]}
    assert marks == approx({"weekend": 6, "start x": 8})


def test_pmt_repeats_a_name_for_each_socket(logs):
    assert logs.total("timestamp package-0 dram package-1 dram\n0 1 2 4 8\n1 1 2 4 8\n") == 15


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("timestamp, index, power.draw [W], power.limit [W]", "{t}, {i}, {w} W, 700.00 W", ()),
        ("timestamp, uuid, power.draw [W]", "{t}, GPU-{i}a, {w}", ()),
        ("timestamp, power.draw [W]", "{t}, {w}", ()),
        (None, "{t}, {i}, 3 %, {w} W", ()),
        (None, "{t}, {i}, {w}", ("--header", "timestamp,index,power.draw")),
    ],
)
def test_nvidia_smi_with_two_gpus(logs, header, row, options):
    rows = (
        row.format(t=f"2025/01/31 12:00:{t:02}.00{3 * i}", i=i, w=f"{100 + 100 * i}.00")
        for t in range(11)
        for i in range(2)
    )
    summary = logs.report(table(header, rows), *options)
    expected = {"gpu0.power.draw": 1000, "gpu1.power.draw": 2000}
    assert joules_of(channels(summary)) == approx(expected, rel=1e-3)
    assert summary["total"]["joules"] == approx(3000, rel=1e-3)
    assert summary["total"]["complete"]


def test_a_gpu_without_power_is_missing(logs):
    rows = (f"2025/01/31 12:00:0{t}.000, {c}" for t in range(4) for c in ("0, 50 W", "1, [N/A]"))
    summary = logs.report(table("timestamp, index, power.draw [W]", rows))
    assert summary["total"]["joules"] == approx(150)
    assert summary["total"]["missing"] == ["gpu"]
    assert "skipped: 4, from line 3" in remarks(summary)


def test_turbostat_counts_each_interval_of_the_machine(logs):
    block = "Time_Of_Day_Seconds\tCPU\tPkgWatt\tCorWatt\tRAMWatt\n{0}.2\t-\t{1}\t9\t2\n"
    block += "{0}.1\t0\t7\t4\t1\n{0}.2\t1\n"
    log = "turbostat version 1\n" + "".join(block.format(UNIX + 5 * n, 10 * n) for n in (1, 2, 3))
    summary = logs.report(log)
    assert joules_of(channels(summary)) == approx({"PkgWatt": 300, "CorWatt": 135, "RAMWatt": 30})
    assert in_total(summary) == ["PkgWatt", "RAMWatt"]
    assert logs.total("2.5 sec\nCPU\tPkg_J\n-\t80.00\n0\t80.00\n") == 80
    assert logs.total("PkgWatt\n30\n10\n20\n" * 2, "--step", "5s") == 300
    assert "--step" in logs.refusal("PkgWatt\n30\n10\n")


def test_amester(logs):
    header = "PWR1MS_rcnt,PWR1MS_value,PWR1MS_acc,PWR32MS_value,PWR1MSP0_value"
    summary = logs.report(table(header, (f"{1500000 + t},500.0,{t},400.0,90" for t in range(101))))
    expected = {"PWR1MS_value": 50, "PWR32MS_value": 40, "PWR1MSP0_value": 9}
    assert joules_of(channels(summary)) == approx(expected)
    assert in_total(summary) == ["PWR1MS_value"]
    header = "AMESTER Date,AMESTER Time,s_node0_ame0_PWR250US,s_node0_ame0_PWR250US acc,"
    assert logs.total(table(header, (f"02/01/16,10:00:0{t},300,{t}," for t in range(3)))) == 600
    assert logs.total(table(header, (f"31.01.2016,10:00:0{t},300,{t}," for t in range(3)))) == 600


@pytest.mark.parametrize(
    ("titles", "counted"),
    [
        ("gpu_average [W],gpu_instant [W]", ["gpu_instant"]),
        ("bmc_watts,wall meter (W)", ["wall meter"]),
        ("psu1_w,psu2_w", ["psu1", "psu2"]),
        ("power_1s [W],power_10s [W]", ["power_1s"]),
        ("gpu total [W],gpu0 power cap [W]", ["gpu total"]),
        ("cpu [W],gpu [W]", ["cpu", "gpu"]),
        ("node [W],gpu [W]", ["gpu"]),
    ],
)
def test_what_counts_in_the_total(logs, titles, counted):
    assert in_total(logs.report(f"time [s],{titles}\n0,1,2\n1,1,2\n")) == counted


def test_the_user_chooses_the_total(logs):
    log = "time [s],left [W],right [kW]\n0,1,2\n1,1,2\n"
    assert "'left' (1 W) and 'right' (2000 W)" in logs.refusal(log)
    alike = log.replace(",2\n", ",0.0011\n")
    assert "the total is of left. It leaves out right" in remarks(logs.report(alike))
    assert logs.total(log, "--total", "left,right") == 2001
    assert "it has left, right" in logs.refusal(log, "--total", "middle")


def test_energy(logs):
    def log(values):
        return table("time [s],energy [Wh]", (f"{t},{value}" for t, value in enumerate(values)))

    assert logs.total(log([5, 6, 8, 11])) == 6 * 3600
    assert logs.total(log([5, 3, 6, 2, 4])) == 20 * 3600
    assert "2=Wh:cumulative or" in logs.refusal(log([5, 5, 5, 5]))
    assert logs.total(log([5, 5, 5, 5]), "--column", "energy=J:interval") == 20
    reset = logs.report(log([*range(100, 120), 0, 1]))["total"]
    assert (reset["joules"], reset["complete"]) == (approx(20 * 3600), False)
    holed = logs.report(log([5, 5, 5, "n/a", 5]), "--column", "2=J:interval")["total"]
    assert (holed["joules"], holed["complete"]) == (approx(20), False)


def test_a_long_table_with_units_in_its_rows(logs):
    cells = ("cpu0,10,W", "fan,900,RPM", "gpu0,20000,mW")
    summary = logs.report(table("t,sensor,value,unit", (f"{t},{c}" for t in (0, 2) for c in cells)))
    assert joules_of(channels(summary)) == approx({"cpu0": 20, "gpu0": 40})
    assert "'fan' are not known to be power" in remarks(summary)


def test_hosts_add_up_and_a_load_is_no_device(logs):
    assert logs.total("t,host,watts\n0,alpha,1\n0,beta,2\n1,alpha,1\n1,beta,2\n") == 3
    assert logs.total(table("t,gpu,watts", (f"{t},{t // 50 * 90},1" for t in range(101)))) == 100
    assert logs.total("t,gpu,watts\n0,0,1\n0,1,2\n1,1,2\n1,0,1\n") == 3


def test_a_gap_is_left_out(logs):
    log = table("time [s],power [W]", (f"{t},10" for t in [*range(11), *range(110, 121)]))
    channel = logs.report(log)["channels"][0]
    assert (channel["joules"], channel["complete"]) == (approx(200), False)
    assert "100 s went unobserved" in notes(channel)
    assert logs.total(log, "--max-gap", "2min") == 1200


def spelled(time="2025-01-31 12:00:{:02}", separator=",", mark="."):
    rows = (f"{time.format(t)}{separator}{1000 + 10 * t}{mark}50" for t in range(11))
    return table(separator.join(["time", "power [W]"]), rows)


CLEAN = spelled()
HEADER, *ROWS = CLEAN.splitlines()
SAVED = {
    "semicolons": spelled(separator=";", mark=","),
    "thousands": spelled(separator=";", mark=",").replace(";1", ";1."),
    "tabs": spelled(separator="\t"),
    "quotes": table(None, ('"' + line.replace(",", '","') + '"' for line in [HEADER, *ROWS])),
    "crlf and mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "titles": "Meter 7\nInterval,1\n\n" + CLEAN.replace("\n", "\n\n,\n"),
    "units row": table("time,power\n,W", ROWS),
    "two headers": table(HEADER, [*ROWS[:4], HEADER, *ROWS[4:]]),
    "newest first": table(HEADER, reversed(ROWS)),
    "cut number": CLEAN + "2025-01-31 12:00:11,11",
    "cut time": CLEAN + "2025-01-31 12:0",
    "no last line end": CLEAN.rstrip(),
    "dots": spelled("31.01.2025 12:00:{:02}"),
    "american": spelled("1/31/25 12:00:{:02} PM"),
    "month name": spelled("Fri Jan 31 12:00:{:02} UTC 2025"),
    "zone": spelled("2025-01-31T17:30:{:02}.000+05:30"),
    "two columns": spelled("31/01/2025,12:00:{:02}").replace("time", "date,time"),
    "milliseconds": spelled("17383248{:02}000"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_log_as_people_save_it(logs, name):
    summary = logs.report(SAVED[name], phases=f"name,start,end\nearly,{UNIX},{UNIX + 2}\n")
    assert summary["total"]["joules"] == approx(10505)
    assert joules_of(regions(summary)) == approx({"early": 2021})


def test_a_long_log_backwards_through_a_pipe(logs):
    log = table("time [ms],power [W]", (f"{t},{t / 1000}" for t in range(60000, -1, -1)))
    assert logs.joules.report("-", input=log)["total"]["joules"] == approx(1800)


def test_clocks_that_go_back_and_midnight(logs):
    times = ["01:40", "02:10", "02:40", "02:10", "02:40", "03:10"]
    log = table("time,power [W]", (f"2024-10-27 {time},1" for time in times))
    assert logs.total(log, env={"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}) == 9000
    assert "line 5: the time goes back" in logs.refusal(log)
    assert logs.total("time,power [W]\n23:59:59,1\n00:00:00,1\n00:00:01,1\n") == 2


@pytest.mark.parametrize(
    ("log", "message", "options", "expected"),
    [
        ("t,power\n0,5\n1,5\n", "--column 'power=W'", "--column power=mW", 0.005),
        ("t;P [W]\n0;1,234\n1;1,234\n", "line 2: '1,234' may", "--decimal comma", 1.234),
        ("t,P [W]\n01/02/2025 23:00,1\n02/02/2025 00:00,1\n", "--dates", "--dates dmy", 3600),
        ("t,P [W]\n45700.5,1\n45700.75,1\n", "time:days", "--column t=time:days", 21600),
        ("t,P [W]\n0,1\n0,1\n1,1\n1,1\n", "in 2 rows", "--step 500ms", 1.5),
        ("0,5\n1,5\n", "--column 1=time", "--column 1=time --column 2=W", 5),
    ],
)
def test_what_is_ambiguous_takes_an_option(logs, log, message, options, expected):
    assert message in logs.refusal(log)
    assert logs.total(log, *options.split()) == expected


REFUSED = {
    "line 13: it has 3 cells": STEADY + f"{UNIX + 11},100,5\n",
    "line 13: '1.2.3'": STEADY + f"{UNIX + 11},1.2.3\n",
    "line 13: this header differs": STEADY + "power [W],time [s]\n",
    "line 13: it is longer than the limit": STEADY + "1" * 70000 + "\n",
    "limit of 1024 columns": ("1," * 2000 + "\n") * 3,
    "limit of 256 devices": table("t,device,P [W]", (f"0,d{n},1" for n in range(300))),
    "has no energy: power.draw 70.50 W": "timestamp, power.draw\n2025/01/31 12:00:00.000, 70.5\n",
    "it is empty": "",
    "not text": b"\x1f\x8b\x08\0\0\0",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(logs, message):
    assert message in logs.refusal(REFUSED[message])


def test_skipped_lines_are_counted(logs):
    assert "skipped: 2, from line 13" in remarks(logs.report(STEADY + "Interrupted\nsum,1100\n"))


def test_the_output_never_replaces_the_log(logs):
    assert "would be lost" in logs.refusal(STEADY, "-o", "./log.csv")
    assert (logs.joules.directory / "log.csv").read_text() == STEADY


def test_phases_nest_and_overlap(logs):
    phases = "name,start,end\nb,5,9\ninner,1,2\na,0,6\nlate,9,50\nnever,60,70\n"
    summary = logs.report(STEADY, phases=phases)
    assert joules_of(regions(summary)) == approx({"a": 600, "a/inner": 100, "b": 400, "late": 100})
    assert "cut to fit it: 1, such as 'late'" in remarks(summary)
    assert "left out: 1, such as 'never'" in remarks(summary)


def test_phases_that_follow_each_other(logs):
    phases = "time;phase\n12:00:01;up\n12:00:03;end\n12:00:04;up\n12:00:07;down\n"
    assert joules_of(regions(logs.report(STEADY, phases=phases))) == approx(
        {"up": 500, "down": 300}
    )


def test_bad_phases(logs):
    assert "set TZ" in logs.refusal(STEADY, phases=f"a,{UNIX + 3600},{UNIX + 3601}\n")
    assert "line 2: 'a' ends before" in logs.refusal(STEADY, phases="name,start,end\na,2,1\n")
    deep = table("name,start,end", (f"p{n},1,2" for n in range(65)))
    assert "nest at most 64 deep" in logs.refusal(STEADY, phases=deep)


def test_phases_on_the_hosts_of_a_recording(logs):
    for host, start in ("a", 5), ("b", 900):
        readings = [((start + t) * 10**9, t * 10**7) for t in range(11)]
        path = logs.joules.directory / "r" / f"{host}.jrec"
        jrec.write(path, host, readings)
        clock = {"monotonic_ns": readings[-1][0], "realtime_ns": (UNIX + 10) * 10**9, "last": 1}
        path.write_bytes(path.read_bytes() + jrec.record(jrec.CLOCK, **clock))
    phases = logs.write(f"name,start,end\nsolve,{UNIX + 2},{UNIX + 5}\n")
    plain, summary = logs.joules.report("r"), logs.joules.report("r", "--phases", phases)
    assert joules_of(regions(summary)) == approx({"solve": 60}, rel=1e-3)
    assert summary | {"regions": [], "charges": plain["charges"]} == plain
