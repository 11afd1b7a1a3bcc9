"""How fast `joules report` reads other tools' logs, beside the least that any reader must do."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

SIZE = 60_000_000
ROUNDS = 5
LEAST_MB_PER_SECOND = 100


class Speed(NamedTuple):
    what: str
    ours: float  # MB/s
    floor: float


def meter_row(row: int) -> str:
    return f"{1700000000 + row // 5000}.{row % 5000 * 200:06},{60 + row % 37}.{row % 100:02}\n"


def wide_row(row: int) -> str:
    watts = ",".join(f"{100 + (row + column) % 199}.{row % 1000:03}" for column in range(8))
    return f"{1700000000 + row // 1000}.{row % 1000:03},{watts}\n"


def nvidia_row(row: int) -> str:
    seconds, tenth = divmod(row // 4, 10)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{tenth}0{row % 4}"
    watts = f"{60 + row % 337}.{row % 100:02}"
    return f"2025/01/31 {clock}, {row % 4}, {row % 101} %, {40 + row % 7}, 1410 MHz, {watts} W\n"


LOGS: dict[str, tuple[str, Callable[[int], str]]] = {
    "a meter's CSV": ("time [s],power [W]", meter_row),
    "a CSV of 8 channels": ("time," + ",".join(f"gpu{i} [W]" for i in range(8)), wide_row),
    "nvidia-smi, 4 GPUs": (
        "timestamp, index, utilization.gpu [%], temperature.gpu, clocks.sm [MHz], power.draw [W]",
        nvidia_row,
    ),
}


def run(command: Sequence[str | Path]) -> tuple[float, str]:
    start = time.monotonic()
    output = subprocess.check_output(command, text=True)
    return time.monotonic() - start, output


def speeds(joules: Path, directory: Path) -> list[Speed]:
    """The floor is cut(1), which finds each line's cells and reads no number."""
    path = directory / "log.csv"
    results = []
    for what, (header, row) in LOGS.items():
        with path.open("w") as file:
            file.write(header + "\n")
            file.writelines(map(row, range(SIZE // len(row(0)))))
        megabytes = path.stat().st_size / 1e6
        ours, floor = [], []
        for _ in range(ROUNDS):
            seconds, output = run([joules, "report", "--json", path])
            if not json.loads(output)["total"]["complete"]:
                sys.exit(f"not all of {what} was read")
            ours.append(megabytes / seconds)
            floor.append(megabytes / run(["sh", "-c", 'cut -d, -f2 "$0" >/dev/null', path])[0])
        results.append(Speed(what, statistics.median(ours), statistics.median(floor)))
    path.unlink()
    return results
