"""The pages of joules tune and joules sweep."""

import json

import pytest
from nvml.scripted import Driver

from tune import made_up


def places(browser, selector):
    return [
        (float(dot.get_attribute("cx")), float(dot.get_attribute("cy")))
        for dot in browser.all(selector)
    ]


def test_the_simulated_page_has_the_course_and_the_roofline(joules, show):
    joules("tune", "--device=sim:intensity=1/100", "-o", "page.html")
    [result] = json.loads(joules("tune", "--device=sim:intensity=1/100", "--json").stderr)["tuned"]
    browser = show(made=True)
    assert browser.driver.title.startswith("SIMULATED")
    assert f"{100 * result['saving']:.1f}%" in browser.texts("#tuned td")
    assert [title.split()[0] for title in browser.texts("#course .legend h3")] == [
        "SM",
        "Power",
        "Activity",
    ]
    assert "peak 1410 MHz" in browser.text("#course .legend")
    browser.press("Zoom in", "#course")
    assert browser.text("#course output").startswith("31.")
    memory, compute = sorted(places(browser, ".roofline .dot")[:2])
    _, ridge, _ = (
        tuple(map(float, point.split()))
        for point in browser.one(".roof").get_attribute("d")[1:].split("L")
    )
    assert memory[0] < ridge[0] < compute[0]
    assert compute[1] == pytest.approx(ridge[1], abs=1)
    assert len(browser.all(".stay")) == len(result["residency"])


def test_a_real_runs_page_has_its_summary_too(joules, show, tmp_path):
    driver = Driver(tmp_path)
    for intensity in 0.25, 200:
        driver.card(0, modelled=1, kernel=f"0 {intensity}")
    joules("tune", "--dry-run", "-o", "page.html", "sleep", "1.5", env=driver.environment())
    browser = show(made=True)
    assert "predicted saving" in browser.text("#tuned th")
    assert "would be chosen" in browser.text("#course .legend")
    assert browser.all("#timeline .plot canvas")
    browser.all("select[aria-label=Shown] option")[1].click()
    browser.settle()
    assert browser.text("#course h2") == "Course of gpu1"
    assert "bound by compute" in browser.one(".roofline .dot title").get_attribute("textContent")


def test_a_sweeps_page_shows_the_front_and_names_stay_text(joules, show, tmp_path):
    name = "</script><b>x"
    points = [(1400, 10, 100), (1300, 10.2, 88), (1200, 10.3, 90), (1000, 15, 50)]
    made_up.write_sweep(tmp_path / "s.csv", [[name, *point, 0, 0, 0, 0, 0] for point in points])
    joules("sweep", "--device=replay:s.csv", "-o", "page.html")
    browser = show(made=True)
    assert "SIMULATED" in browser.text("header")
    assert browser.texts("#best td")[:2] == [name, "1000 MHz: 25.0% / 50.0%"]
    assert [len(browser.all(f".tradeoff .dot{kind}")) for kind in ("", ".off", ".best")] == [
        4,
        1,
        2,
    ]
    joules("tune", "--device=replay:s.csv", "-o", "page.html")
    assert show(made=True).texts("#tuned td")[0] == name
