"""The flame graph, in Chromium."""

import random

import pytest
from pytest import approx
from selenium.webdriver import ActionChains, Keys
from stack_chunks import running, sampled, write
from test_profiler_energy import SAMPLES, WATTS

pytestmark = pytest.mark.patient


@pytest.fixture
def show(browser, joules):
    """Opens the page of such a recording. It must load and log nothing."""
    path = joules.directory / "page.html"

    def show(watts, samples, **channel):
        write(joules.directory, watts, sampled(samples), **channel)
        joules("report", "r", "-o", path)
        assert path.stat().st_size < 5_000_000
        browser.resize(1280, 1000)
        browser.open(path)
        return browser

    yield show
    assert browser.console() == []
    assert browser.requests() == [path.as_uri()]


def boxes(page):
    """Each one's name, row, and left edge and width as shares of the graph's."""
    script = """
        const whole = document.querySelector(".flame").getBoundingClientRect();
        return [...document.querySelectorAll(".flame button")].map((node) => {
          const { top, left, width } = node.getBoundingClientRect();
          return [node.textContent, top, (left - whole.left) / whole.width, width / whole.width];
        })"""
    found = page.driver.execute_script(script)
    rows = sorted({top for _, top, _, _ in found})
    return [(name, rows.index(top), left, width) for name, top, left, width in found]


def within(whole, *expected):
    return [
        (name, row, approx(left / whole, abs=0.002), approx(width / whole, abs=0.002))
        for name, row, left, width in expected
    ]


def test_width_is_energy_and_a_click_zooms(show):
    page = show(WATTS, SAMPLES)
    everything = within(
        184,
        *[("all", 0, 0, 184), ("main", 1, 0, 180), ("solve", 2, 0, 150), ("hot", 3, 0, 90)],
        *[("solve", 3, 90, 60), ("solve", 4, 90, 60), ("cool", 5, 90, 60)],
        *[("check", 2, 150, 30), ("hot", 3, 150, 30), ("(unattributed)", 1, 180, 4)],
    )
    assert boxes(page) == everything
    page.press("check", within=".flame")
    names = "all", "main", "check", "hot"
    assert boxes(page) == within(1, *((name, row, 0, 1) for row, name in enumerate(names)))
    page.driver.switch_to.active_element.send_keys(Keys.SHIFT, Keys.TAB, Keys.SHIFT, Keys.ENTER)
    assert ("solve", 2, 0, approx(150 / 180, abs=0.002)) in boxes(page)
    page.press("Show all", within="#functions")
    assert boxes(page) == everything


def test_tooltip_and_table(show):
    page = show(WATTS, SAMPLES)
    ActionChains(page.driver).move_to_element(page.button("cool", within=".flame")).perform()
    assert page.text(".tip").splitlines() == [
        "cool",
        "60.00 J, 32.6% of all, 0.6000 s on a CPU",
        "60.00 J of its own, interpolated",
        "in solver",
    ]
    assert page.texts("#functions tbody tr:first-child td")[:4] == ["hot", "400", "0.4000", "120.0"]
    assert "4.000 J unattributed" in page.text("#functions")


def test_names_stay_text_and_an_estimate_is_labelled(show):
    name = "</script><img src=x onerror=console.error(1)>"
    model = {"estimated": 1, "low_factor": 0.5, "high_factor": 2.0}
    page = show([10] * 100, running([(name, f"/{name}", 1, name)], 0, 100), **model)
    assert name in page.texts(".flame button")
    assert name in page.texts("#functions td")
    assert page.all("img") == []
    assert "ESTIMATED" in page.text("#functions h2")


def test_a_large_profile_fits(show):
    chance = random.Random(1)
    names = [f"f{number}" + "<" * 900 for number in range(3000)]
    samples = running("main big", 0, 500)
    for ms in range(500, 3500):
        samples += running(["main", *chance.sample(names, 5), f"leaf{ms // 100}"], ms, ms + 1)
    page = show([100 + ms / 100 for ms in range(3500)], samples)
    assert "big" in page.texts(".flame button")
    assert "call paths with the least energy" in page.text("#functions")
