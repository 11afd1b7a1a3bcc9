"""Shows each cost beside its floor, measured in the same run."""

import argparse
import collections
import contextlib
import json
import os
import re
import resource
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import logs
import peers
import powersensor
import slowdown

import serve

GNU_TIME = "/usr/bin/time"
EVENT_CHUNK = 6
Command = Sequence[str | Path]


class Bench:
    def __init__(self, build: Path, directory: Path) -> None:
        self.joules = build / "joules"
        self.workloads = build / "bench/workloads"
        self.python = build.parent / "peers/bin/python"
        self.directory = directory
        self.counters = [self.add_zone(index) for index in range(8)]
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("JOULES_")}
        self.environment["JOULES_SYSROOT"] = str(directory)
        self.environment["PYTHONPATH"] = str(build / "python")

    def add_zone(self, index: int) -> Path:
        socket, is_memory = divmod(index, 2)
        zone = self.directory / f"sys/class/powercap/intel-rapl:{socket}{':0' * is_memory}"
        zone.mkdir(parents=True)
        (zone / "name").write_text("dram\n" if is_memory else f"package-{socket}\n")
        (zone / "max_energy_range_uj").write_text("262143999938\n")
        (zone / "energy_uj").write_text(f"{0:012}\n")
        return zone / "energy_uj"

    def output(self, command: Command, **variables: str) -> str:
        environment = self.environment | variables
        return subprocess.check_output(command, env=environment, text=True)

    def measured(self, command: Command, *options: str) -> Command:
        summary = self.directory / "summary.json"
        return [self.joules, "run", "-o", summary, *options, "--", *command]

    def summary(self) -> Any:
        return json.loads((self.directory / "summary.json").read_text())

    def pairs(self, command: Command, **variables: str) -> list[tuple[float, float]]:
        lines = [line.split() for line in self.output(command, **variables).splitlines()]
        return [(float(ours), float(floor)) for ours, floor in lines]

    def cpu_ms(self, command: Command) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.output(command)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    def wall_ms(self, command: Command) -> float:
        start = time.monotonic()
        self.output(command)
        return 1000 * (time.monotonic() - start)

    def peak_mib(self, command: Command) -> float:
        self.output([GNU_TIME, "-f", "%M", "-o", self.directory / "peak", *command])
        return int((self.directory / "peak").read_text()) / 1024


def show(what: str, ours: str, floor: str, value: float, most: float, unit: str = "") -> bool:
    verdict = "ok" if value <= most else "MISSED"
    result, target = f"{value:.4g}{unit}", f"{most:g}{unit}"
    print(f"{what:<42}{ours:>12}{floor:>12}{result:>12}{target:>9}  {verdict}", flush=True)
    return value <= most


def show_ratio(what: str, pairs: list[tuple[float, float]], unit: str, most: float) -> bool:
    ours, floor = (
        f"{float(f'{statistics.median(side):.4g}'):g} {unit}" for side in zip(*pairs, strict=True)
    )
    return show(what, ours, floor, statistics.median(a / b for a, b in pairs), most, "x")


def regions(bench: Bench) -> list[bool]:
    pairs = bench.pairs(bench.measured([bench.workloads, "regions"]))
    if bench.summary()["regions"][0]["calls"] != 10000 * len(pairs):
        sys.exit("some of the timed regions were not recorded")
    trace = bench.directory / "trace"
    bench.output(bench.measured(["strace", "-o", trace, bench.workloads, "trace"]))
    _, between, _ = trace.read_text().split("getppid()")
    calls = between.count("\n") - 1
    return [
        show_ratio("begin and end / two clock reads", pairs, "ns", 1.5),
        show("system calls in a million regions", "", "", calls, 0),
    ]


def meter(bench: Bench) -> list[bool]:
    pairs = bench.pairs([bench.workloads, "meter", *bench.counters])
    return [show_ratio("meter read / 8 bare preads", pairs, "ns", 1.3)]


def sampling(bench: Bench) -> list[bool]:
    ours = bench.measured(["sleep", "4"], "-i", "1ms")
    bare: Command = [bench.workloads, "pace", "4000", "0", *bench.counters]
    pairs = [(bench.cpu_ms(ours), bench.cpu_ms(bare)) for _ in range(9)]
    return [show_ratio("CPU for 4 s at 1 ms / bare loop", pairs, "ms", 1.25)]


def start_up(bench: Bench) -> list[bool]:
    results = []
    for name, root in ("8 counters", bench.directory), ("estimate", bench.directory / "empty"):
        command: Command = [bench.workloads, "start-up", bench.joules, GNU_TIME]
        pairs = [(a / 1e6, b / 1e6) for a, b in bench.pairs(command, JOULES_SYSROOT=str(root))]
        results.append(show_ratio(f"run true / time true ({name})", pairs, "ms", 4))
    peak = bench.peak_mib(bench.measured(["true"]))
    return [*results, show("memory of run true", "", "", peak, 8, " MiB")]


def long_runs(bench: Bench) -> list[bool]:
    def peaks_mib(milliseconds: str) -> tuple[float, float]:
        """Up to the program's end, and with the summary."""
        status = bench.directory / "status"
        script = '"$0" pace "$1" 100 && cat /proc/$PPID/status >"$2"'
        command: Command = ["sh", "-c", script, bench.workloads, milliseconds, status]
        whole = bench.peak_mib(bench.measured(command, "-i", "1ms"))
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024, whole

    (short, short_whole), (long, long_whole) = peaks_mib("2000"), peaks_mib("20000")
    start = time.monotonic()
    bench.output(bench.measured([bench.workloads, "pace", "5000", "1000"]))
    after = time.monotonic() - start - bench.summary()["seconds"]
    calls, seconds = bench.summary()["regions"][0]["calls"], bench.summary()["seconds"]
    dropped = bench.summary()["dropped_events"]
    results = [
        show_ratio("memory while it runs, 20 s / 2 s", [(long, short)], "MiB", 1.2),
        show(f"events dropped at {calls / seconds:,.0f} regions/s", "", "", dropped, 0),
    ]
    print(f"With their summaries, the runs peak at {long_whole:.1f} and {short_whole:.1f} MiB.")
    print(f"The summary of those {calls:,} regions took {after:.2f} s.")
    return results


def payload_bytes(recording: Path) -> dict[int, int]:
    """The size of each type of chunk, heads included."""
    sizes: dict[int, int] = collections.defaultdict(int)
    with recording.open("rb") as file:
        file.seek(12)
        while head := file.read(16):
            length, kind = struct.unpack_from("<IH", head)
            sizes[kind] += 16 + length
            file.seek(length, os.SEEK_CUR)
    return sizes


def long_recording(bench: Bench) -> list[bool]:
    """An hour at 1 ms, with 8 channels and 10 million regions."""
    results = []
    hour, tenth = bench.directory / "hour.jrec", bench.directory / "tenth.jrec"
    page, summary = bench.directory / "hour.html", bench.directory / "summary.json"
    writer = bench.workloads.with_name("long_recording")

    def seconds(command: Command) -> float:
        return statistics.median(bench.wall_ms(command) for _ in range(3)) / 1000

    for kind in "counter", "power":
        values, events = map(int, bench.output([writer, hour, "3600", kind]).split())
        sizes = payload_bytes(hour)
        of_events = sizes.pop(EVENT_CHUNK)
        results += [
            show(f"an hour: bytes for a {kind} value", "", "", sum(sizes.values()) / values, 8),
            show("  bytes for an event", "", "", of_events / events, 8),
        ]
        floor = f"{seconds(['md5sum', hour]):.2f} s"
        for output in summary, page:
            command: Command = [bench.joules, "report", hour, "-o", output]
            whole = seconds(command)
            what = f"  report as {output.suffix[1:]} / md5sum"
            results.append(show(what, f"{whole:.2f} s", floor, whole, 5, " s"))
            results.append(show("    its memory", "", "", bench.peak_mib(command), 256, " MiB"))
        if sum(region["calls"] for region in bench.summary()["regions"]) != events // 2:
            sys.exit("some of the regions were not reported")
        results.append(show("    the page", "", "", page.stat().st_size / 1e6, 5, " MB"))
    bench.output([writer, tenth, "360", "power"])
    pairs = [
        (
            bench.wall_ms([bench.joules, "report", hour, "-o", summary]) / 1000,
            bench.wall_ms([bench.joules, "report", tenth, "-o", summary]) / 1000,
        )
        for _ in range(3)
    ]
    peaks = [
        bench.peak_mib([bench.joules, "report", each, "-o", summary]) for each in (hour, tenth)
    ]
    hour.unlink()
    tenth.unlink()
    return [
        *results,
        show_ratio("report of an hour / a tenth of it", pairs, "s", 12),
        show_ratio("  its memory", [(peaks[0], peaks[1])], "MiB", 1.2),
    ]


def attribution(bench: Bench) -> list[bool]:
    """An hour of 10 million calls of 200 regions, which all need the regression."""
    results = []
    recording = bench.directory / "many.jrec"
    command: Command = [bench.joules, "report", recording, "-o", bench.directory / "summary.json"]
    for channels, period_ms, poll_ms in ("1", "100", "10"), ("8", "100", "50"), ("2", "1", "10"):
        writer = bench.workloads.with_name("many_regions")
        truth = bench.output([writer, recording, channels, period_ms, poll_ms]).split()
        seconds = statistics.median(bench.wall_ms(command) for _ in range(3)) / 1000
        floor = f"{bench.wall_ms(['md5sum', recording]) / 1000:.2f} s"
        what = f"200 regions, {channels} x {period_ms} ms counter / md5sum"
        results.append(show(what, f"{seconds:.2f} s", floor, seconds, 10, " s"))
        results.append(show("  its memory", "", "", bench.peak_mib(command), 512, " MiB"))
        regions = [each for each in bench.summary()["regions"] if each["method"] == "regressed"]
        if len(regions) != len(truth):
            sys.exit("some of the regions were not regressed")
        worst = max(abs(each["joules"] / float(truth[int(each["name"])]) - 1) for each in regions)
        results.append(show("  its worst region's error", "", "", 100 * worst, 4, "%"))
    recording.unlink()
    return results


def profile(bench: Bench) -> list[bool]:
    pairs, rates = slowdown.measure(bench.joules, bench.directory, bench.environment, "--profile")
    what = f"--profile at {', '.join(map(str, sorted(rates)))} Hz / no joules"
    return [show_ratio(what, pairs, "ms", 1.02)]


def recording(bench: Bench) -> list[bool]:
    options = "--record", str(bench.directory / "run.joules"), "--force", "-i", "1ms"
    pairs, _ = slowdown.measure(bench.joules, bench.directory, bench.environment, *options)
    return [show_ratio("a program, recorded at 1 ms / no joules", pairs, "ms", 1.01)]


def imports(bench: Bench) -> list[bool]:
    most = 1000 / logs.LEAST_MB_PER_SECOND
    return [
        show(
            f"import of {what} / cut",
            f"{ours:.0f} MB/s",
            f"{cut:.0f} MB/s",
            1000 / ours,
            most,
            " s/GB",
        )
        for what, ours, cut in logs.speeds(bench.joules, bench.directory)
    ]


def serial(bench: Bench) -> list[bool]:
    """The load lies well inside the run, so a frame that is lost shows in the energy."""
    seconds, loaded_ms = 5, range(500, 4500)
    frames = len(loaded_ms) * powersensor.BURST_FRAMES
    frame_joules = powersensor.WATTS * powersensor.FRAME_US * 1e-6
    ours, floor, lost, incomplete = [], [], 0, 0
    with contextlib.closing(powersensor.PowerSensor3(loaded_ms)) as device:
        measured = bench.measured(["sleep", str(seconds)], "-s", f"powersensor3:port={device.port}")
        bare: Command = [bench.workloads, "drain", str(seconds * 1000), device.port]
        for _ in range(3):
            ours.append(bench.cpu_ms(measured) / seconds / 10)
            total = bench.summary()["total"]
            lost += abs(frames - round((total["joules"] or 0) / frame_joules))
            incomplete += not total["complete"]
            floor.append(bench.cpu_ms(bare) / seconds / 10)
    cost, least = statistics.median(ours), statistics.median(floor)
    return [
        show(
            "CPU for a 20 kHz stream, bare read loop", f"{cost:.2f}%", f"{least:.2f}%", cost, 3, "%"
        ),
        show(f"frames lost of {len(ours) * frames:,}", "", "", lost, 0),
        show("runs of that stream with a gap", "", "", incomplete, 0),
    ]


def many_hosts(bench: Bench) -> list[bool]:
    """Ten minutes of 10,000 hosts with 8 channels at 100 ms. It takes 7 GB, and so is on disk."""
    with tempfile.TemporaryDirectory(dir=bench.joules.parent) as job:
        truth = float(bench.output([bench.workloads.with_name("many_hosts"), job, "10000", "600"]))
        os.sync()
        report: Command = [bench.joules, "report", job, "-o", bench.directory / "summary.json"]
        start = time.monotonic()
        peak = bench.peak_mib(["prlimit", "--nofile=12", *report])
        seconds = time.monotonic() - start
        floor = bench.wall_ms(["sh", "-c", 'cat "$0"/* | md5sum', job]) / 1000
    summary = bench.summary()
    if sum(host["outlier"] for host in summary["hosts"]) != 10:
        sys.exit("the outliers among the hosts were not found")
    error = abs(summary["total"]["joules"] / truth - 1)
    what = "10,000 hosts, 12 open files / md5sum"
    return [
        show(what, f"{seconds:.1f} s", f"{floor:.1f} s", seconds, 60, " s"),
        show("  its memory", "", "", peak, 512, " MiB"),
        show("  its total's error", "", "", 100 * error, 0.001, "%"),
    ]


def many_ranks(bench: Bench) -> list[bool]:
    """The ranks end together after 20 s, as at MPI_Finalize, when a lock is released."""
    trace = bench.directory / "trace"
    strace: Command = ["strace", "--seccomp-bpf", "-tttfo", trace, "-e", "trace=read,pread64"]
    paths = [f"--trace-path={counter}" for counter in bench.counters]
    launch = """exec 9<.; flock 9
        for rank in $(seq 0 $(($0 - 1))); do SLURM_PROCID=$rank "$@" 9<&- & done
        sleep 20; flock --unlock 9; wait"""

    def times_of_reads(ranks: str) -> list[float]:
        job = {"SLURM_JOB_ID": str(os.getpid()), "SLURM_STEP_ID": ranks}
        job |= {"SLURM_STEP_NUM_TASKS": ranks, "SLURM_STEP_TASKS_PER_NODE": ranks}
        each = bench.measured(["flock", "--shared", ".", "true"], "-i", "100ms")
        bench.output(
            [*strace, *paths, "env", "-C", bench.directory, "sh", "-c", launch, ranks, *each], **job
        )
        summary = bench.summary()
        if len(summary["ranks"]) != int(ranks) or not summary["total"]["complete"]:
            sys.exit("some of the ranks were not measured")
        return [float(time) for time in re.findall(r"(\S+) p?read(?:64)?\(", trace.read_text())]

    def in_a_second(times: list[float]) -> float:
        return statistics.median(collections.Counter(map(int, times)).values())

    many, one = times_of_reads("64"), times_of_reads("1")
    pairs = [(in_a_second(many), in_a_second(one))]
    result = show_ratio("sensor reads of 64 ranks / of one", pairs, "/s", 1)
    print(f"With the start and the end, they made {len(many)} and {len(one)} reads.")
    return [result]


def serving(bench: Bench) -> list[bool]:
    """At rest, with a scrape every 15 s."""
    seconds = serve.SCRAPES * serve.SCRAPE_SECONDS
    results = []
    for jobs in 0, 64:
        serve.make_cgroups(bench.directory, jobs)
        cost = serve.measure(bench.joules, bench.environment, jobs)
        what = f"serve, {jobs} jobs: CPU over {seconds} s"
        results += [
            show(what, "", "", cost.cpu_percent, 0.2, "%"),
            show("  its memory", "", "", cost.peak_mib, 15, " MiB"),
        ]
        print(f"A scrape took {cost.scrape_ms:.2g} ms, and gave {cost.page_kb:.2g} kB.")
    return results


def daemon(bench: Bench) -> list[bool]:
    """A change is checked, written to a file on tmpfs, read back and logged."""
    limit = {"enabled": 1, "constraint_0_name": "long_term"}
    for name, value in (limit | {"constraint_0_power_limit_uw": 200000000}).items():
        bench.counters[0].with_name(name).write_text(f"{value}\n")
    site, log = bench.directory / "joulesd.ini", bench.directory / "joulesd.log"
    site.touch(0o600)
    site.write_text("[everyone]\ncontrol = cpu0\n[daemon]\nchanges_per_second = 1000\n")
    command: Command = [bench.joules.with_name("joulesd"), "--config", site]
    with (
        log.open("w") as stream,
        subprocess.Popen(command, env=bench.environment, stderr=stream) as server,
    ):
        try:
            while server.poll() is None and "ready" not in log.read_text():
                time.sleep(0.01)
            lines = bench.output([bench.workloads.with_name("round_trip")]).splitlines()
        finally:
            server.terminate()
    rounds = [[int(word) / 1000 for word in line.split()] for line in lines]
    return [
        show_ratio(f"joulesd: {what} / bare round trip", [(r[i], r[2]) for r in rounds], "us", 3)
        for i, what in enumerate(["a heartbeat", "a change"])
    ]


def tuning(bench: Bench) -> list[bool]:
    """The step has eight kinds of phase to tell apart, and the loop a stand-in for CUPTI."""
    device = "sim:intensity=0.25/2/5/9/14/30/64/500,phase=50ms,latency=5ms,progress=1,duration=600s"
    mean, high = map(
        float, bench.output([bench.workloads.with_name("governor_step"), device]).split()
    )
    script = bench.directory / "nvml.script"
    card = {"uuid": "GPU-00000000-0000-0000-0000-000000000001", "architecture": 9, "watts": 300}
    lines = [f"0 {key} {value}" for key, value in (card | {"pm_canned": 1}).items()]
    script.write_text("\n".join([*lines, "-1 cards 1", f"-1 start {time.monotonic()}", ""]))
    driver = [f"NVML_STANDIN={script}", f"LD_LIBRARY_PATH={bench.joules.parent}/tests/nvml/current"]
    output = bench.directory / "tuned.json"
    options: Command = ["--dry-run", "--activity=pm", "-o", output]
    bench.output(["env", *driver, bench.joules, "tune", *options, "sleep", "20"])
    share = json.loads(output.read_text())["tuning"]["cpu_share"]
    return [
        show("a governor's step: mean", "", "", mean, 50, " us"),
        show("a governor's step: 99th percentile", "", "", high, 50, " us"),
        show("the tuning loop, of a core", "", "", 100 * share, 1, "%"),
    ]


def python_region(bench: Bench) -> list[bool]:
    pairs = bench.pairs(
        bench.measured([bench.python, Path(__file__).with_name("python_region.py")])
    )
    if bench.summary()["regions"][0]["calls"] != 10000 * len(pairs):
        sys.exit("some of the timed regions were not recorded")
    return [show_ratio("Python region / empty with", pairs, "ns", 3)]


def python_start_up(bench: Bench) -> list[bool]:
    # As pip does when it installs.
    bench.output([bench.python, "-m", "compileall", "-q", bench.environment["PYTHONPATH"]])
    first = "import joules\nwith joules.measure() as m: pass\nassert m.joules > 0"
    ours, bare = ([str(bench.python), "-W", "ignore", "-c", code] for code in (first, "pass"))

    results = []
    for what, cost, unit, most in (
        ("time", bench.wall_ms, " ms", 20),
        ("memory", bench.peak_mib, " MiB", 5),
    ):
        pairs = [(cost(ours), cost(bare)) for _ in range(21)]
        whole, floor = (f"{statistics.median(side):.4g}{unit}" for side in zip(*pairs, strict=True))
        added = statistics.median(a - b for a, b in pairs)
        results.append(
            show(f"import and first measure: {what} added", whole, floor, added, most, unit)
        )
    return results


def python_measure(bench: Bench) -> list[bool]:
    root = bench.directory / "peers"
    peers.make_sys(root, bench.counters)
    times = peers.race(bench.python, root, bench.environment | {"JOULES_SYSROOT": ""})
    medians = {name: statistics.median(rounds) / 1000 for name, rounds in times.items()}
    cheapest = min((name for name in times if "joules" not in name), key=medians.__getitem__)
    pairs = [(a / 1000, b / 1000) for a, b in zip(times["joules"], times[cheapest], strict=True)]
    result = show_ratio(f"Python measure / cheapest peer ({cheapest})", pairs, "us", 0.2)
    print(", ".join(f"{name}: {microseconds:.4g} us" for name, microseconds in medians.items()))
    return [result]


PARTS = {
    part.__name__: part
    for part in (
        regions,
        meter,
        sampling,
        start_up,
        long_runs,
        long_recording,
        attribution,
        profile,
        recording,
        imports,
        serial,
        many_hosts,
        many_ranks,
        serving,
        daemon,
        tuning,
        python_region,
        python_start_up,
        python_measure,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; the parts are {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        bench = Bench(arguments.build.resolve(), Path(directory))
        print("Medians, over simulated counters on tmpfs that move each millisecond.")
        print(f"{'':<42}{'joules':>12}{'floor':>12}{'result':>12}{'at most':>9}")
        with subprocess.Popen([bench.workloads, "tick", *bench.counters]) as ticker:
            try:
                results = [ok for name in arguments.parts or PARTS for ok in PARTS[name](bench)]
            finally:
                ticker.kill()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
