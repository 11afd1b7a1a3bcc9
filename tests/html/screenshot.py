"""Remakes docs/report.png and docs/assess.png from simulated sensors.

It needs Pillow, to keep the files small.

PYTHONPATH=tests build/venv/bin/python tests/html/screenshot.py
"""

import io
import itertools
import random
import subprocess
import tempfile
from pathlib import Path

import jrec
from browser import Browser
from known_power import MS, START, counter, mark, visit, write
from PIL import Image
from support import JOULES, SOURCE

WIDTH = 1200
SENSOR = "sim:period=100ms,window=25ms,lag=3ms,noise=5"

# The watts of the CPU, the memory and the GPU, and instructions a second.
LOADS = {
    "read mesh": (78, 14, 62, 9e9),
    "assemble": (182, 27, 64, 61e9),
    "multiply": (96, 13, 395, 7e9),
    "halo": (128, 21, 118, 24e9),
    "checkpoint": (104, 24, 70, 14e9),
}


def program() -> tuple[list[str], list[tuple[int, int, int, str]]]:
    """What it did in each millisecond, and its events."""
    phases: list[str] = []
    events = []

    def spend(name: str, milliseconds: int) -> None:
        events.extend(visit(name, len(phases) + 0.01, len(phases) + milliseconds - 0.01))
        phases.extend([name] * milliseconds)

    spend("read mesh", 900)
    spend("assemble", 1300)
    for text in ("coarse grid", "fine grid"):
        start = len(phases)
        events.extend(mark(text, start))
        for _ in range(9):
            spend("multiply", random.randint(150, 190) * (2 if text == "fine grid" else 1))
            spend("halo", random.randint(70, 110))
        events.extend(visit("solve", start, len(phases)))
        spend("checkpoint", 600)
    return phases, events


def record(directory: Path) -> None:
    random.seed(1)
    phases, events = program()
    cpu, dram, gpu, rate = (
        [LOADS[phase][part] * random.gauss(1, 0.02) for phase in phases] for part in range(4)
    )
    for i in range(1, len(phases) - 3):
        if phases[i] == "multiply" != phases[i - 1]:
            gpu[i + 1] += random.uniform(90, 230)
    heat = itertools.accumulate(gpu, lambda c, watts: c + (34 + watts / 8 - c) / 1500, initial=41.0)
    counts = [(START + i * MS, round(n / 1e3)) for i, n in enumerate(itertools.accumulate(rate))]
    degrees = [(START + i * MS, round(c)) for i, c in enumerate(heat) if i % 50 == 0]
    chunks = [
        counter(0, "cpu0", cpu, max_watts=400.0),
        counter(1, "dram0", dram, max_watts=60.0),
        counter(2, "gpu0", gpu, max_watts=900.0),
        jrec.metric(0, "instructions", counts, counted=True, source="simulated"),
        jrec.metric(1, "gpu0.temperature", degrees, unit="C", source="simulated"),
        jrec.events(events),
    ]
    command = ("./solver", "--mesh", "wing.msh")
    header = {"work": 9.4e13, "work_unit": "flop", "carbon_intensity": 250.0}
    write(directory, chunks, len(phases), "simulated-node", command, **header)


def shoot(browser: Browser, page: Path, last: str, name: str) -> None:
    """Down to the end of the element `last`."""
    browser.open(page)
    bottom = browser.one(last).rect
    browser.resize(WIDTH, round(bottom["y"] + bottom["height"]) + 20)
    browser.settle()
    image = Image.open(io.BytesIO(browser.driver.get_screenshot_as_png())).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(SOURCE / "docs" / name)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        recording, report, assessment = (Path(name, n) for n in ("r.joules", "r.html", "a.html"))
        record(recording)
        subprocess.run([JOULES, "report", recording, "-o", report], check=True)
        subprocess.run([JOULES, "assess", "--device", SENSOR, "-o", assessment], check=True)
        browser = Browser(WIDTH)
        try:
            shoot(browser, report, "#profiles", "report.png")
            shoot(browser, assessment, "#channel1", "assess.png")
        finally:
            browser.close()


if __name__ == "__main__":
    main()
