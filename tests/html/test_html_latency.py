"""The page of joules latency, against its JSON and the simulated device's truth."""

import json
import re

import pytest

pytestmark = pytest.mark.patient

DEVICE = "sim:latency=2ms,second=40ms,share=0.2,call=700us,ceiling=1200"


@pytest.fixture
def page(joules, show):
    def page(device, *options, status=0):
        arguments = ["latency", "--device", device, *options]
        joules(*arguments, "-o", "page.html", status=status)
        return show(made=True), json.loads(joules(*arguments, "--json", status=status).stdout)

    return page


def choose(browser, figure):
    next(option for option in browser.all("#map option") if figure in option.text).click()
    return browser.texts("#map td")


def milliseconds(cells):
    units = {"ms": 1, "µs": 0.001}
    return [float(n) * units[unit] for n, unit in (c.split() for c in cells if c[:1].isdigit())]


def test_the_map_shows_the_chosen_figure_and_says_that_it_is_simulated(page):
    browser, result = page(DEVICE, "--clocks", "600,900,1410", "--trials", "40")
    assert browser.driver.title.startswith("SIMULATED")
    assert "SIMULATED" in browser.text("header")
    assert "SIMULATED" in browser.text("#map h2")
    assert browser.texts("#map tbody th") == ["600", "900", "1410"]
    cells = browser.texts("#map td")
    assert [n for n, cell in enumerate(cells) if cell == "skipped"] == [2, 5, 6, 7]
    assert [n for n, cell in enumerate(cells) if cell == ""] == [0, 4, 8]
    assert milliseconds(cells) == pytest.approx([2, 2], abs=0.09)
    assert milliseconds(choose(browser, "95th")) == pytest.approx([40, 40], abs=0.1)
    assert milliseconds(choose(browser, "call")) == pytest.approx([0.7, 0.7])
    assert "the device ran at 1200 MHz" in browser.all("#map td")[2].get_attribute("title")
    assert len(browser.texts("#skipped li")) == len(result["skipped"]) == 4
    assert len(browser.all("#trials .strip i")) == 80
    assert "the device ran at 1200 MHz" in browser.text("#clocks")


def test_each_cell_is_its_own_pair_and_a_slower_one_is_darker(page):
    browser, result = page("sim:latency=1ms,jitter=30ms", "--trials", "1")
    cells = browser.all("#map td[style]")
    truths = [1000 * pair["samples"][0]["injected_seconds"] for pair in result["pairs"]]
    assert milliseconds(cell.text for cell in cells) == pytest.approx(truths, abs=0.14)
    colours = [cell.value_of_css_property("background-color") for cell in cells]
    light = [sum(map(int, re.findall(r"\d+", colour)[:3])) for colour in colours]
    by_time = [each for _, each in sorted(zip(truths, light, strict=True))]
    assert by_time == sorted(light, reverse=True)
    assert by_time[0] > by_time[-1] + 200


def test_a_timeout_has_no_number(page):
    device = "sim:latency=2ms,second=70ms,share=0.2,seed=2"
    browser, _ = page(device, "--clocks", "705,1410", "--trials", "30", "--timeout", "20ms")
    assert choose(browser, "maximum") == ["", "timed out", "timed out", ""]


def test_a_dry_run_has_no_map(page):
    browser, _ = page("sim", "--dry-run")
    assert "no clock was changed" in browser.text("header")
    assert browser.texts("h2") == ["Clocks"]
