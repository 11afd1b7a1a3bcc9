"""Regressed regions, refusals and charges on the page."""

from attribution.scenes import HOT_AND_COLD, Program, Sensor, Step, record


def section(page):
    return page.driver.find_element("id", "regions").text


def test_regressed_regions_and_what_they_leave(joules, show):
    program = Program(30, 1).loop([*HOT_AND_COLD, Step(None, 0.003, 140)], jitter=0.5)
    record(joules.directory / "r", program, Sensor())
    text = section(show())
    assert text.count("regressed") == 2
    assert "95% confidence interval, if the model of the sensor is right" in text
    assert "charged" not in text
    unattributed = float(text.split("unattributed ")[1].split()[0])
    assert abs(unattributed / program.during(None) - 1) < 0.03


def test_a_refusal_says_what_would_help(joules, show):
    record(joules.directory / "r", Program(1).loop(HOT_AND_COLD), Sensor())
    assert "only bounds are known (hot, cold): too short for the sensor" in section(show())


def test_threads_have_a_column_of_charges(joules, show):
    program = Program(6).loop([Step("a", 6, 40)], 0).loop([Step("b", 3, 40)], 0, 2, start=3)
    record(joules.directory / "r", program, Sensor(lag=0, noise=0, period=0.01, poll=0.001))
    lines = section(show()).splitlines()
    (cells,) = [line.split() for line in lines if line.startswith("b ")]
    assert (round(float(cells[3]), -1), round(float(cells[-1]), -1)) == (420, 210)
