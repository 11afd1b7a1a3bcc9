"""The page of an assessment in Chromium, as a user sees and handles it."""

import csv
import json
import math
import random
import re

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

pytestmark = pytest.mark.patient

SENSOR = "sim:period=100ms,window=25ms,lag=3ms,noise=1"
START = 1_700_000_000

# For each column of the first chart: the mean row of the readings' blue, and the rows of the load.
PIXELS = """
const canvas = document.querySelector("#timeline .chart canvas");
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const {width, height, data} = copy.getImageData(0, 0, canvas.width, canvas.height);
const columns = [];
for (let x = 56; x < width; x++) {
  const [blue, grey] = [[], []];
  let red = false;
  for (let y = 0; y < height; y++) {
    const [r, g, b, a] = data.subarray(4 * (y * width + x));
    if (a > 200 && r < 90 && b > 150) blue.push(y);
    if (a > 250 && r === 0xe0 && b === 0xea) grey.push(y);
    red ||= r > 245 && g === b && g < 230;
  }
  const row = blue.length ? blue.reduce((a, b) => a + b) / blue.length : null;
  columns.push({row, high: grey.length > 20, red});
}
return {columns, height};
"""

# A plot in its own pixels. Labels come with the place of the grid line that is drawn before each.
PLOT = """
const all = (selector) => [...document.querySelectorAll(`#channel1 .${arguments[0]} ${selector}`)];
const ticks = (axis) => all(`text.${axis}`).map(
  (node) => [node.textContent, Number(node.previousSibling.getAttribute(`${axis}1`))]);
const box = (node) => ["x", "y", "width", "height"].map((key) => node.getBBox()[key]);
return {x: ticks("x"), y: ticks("y"), points: all("circle").map(box),
        bars: all(".point path").map(box), curve: all(".curve")[0].getAttribute("d"),
        aliased: box(all("rect.aliased")[0]), rules: all(".rule").map(box)};
"""


@pytest.fixture
def assess(joules, show):
    def assess(*options):
        joules("assess", *options, "-o", "page.html")
        assert (joules.directory / "page.html").stat().st_size < 3_000_000
        return show(made=True)

    return assess


def shown(page):
    words = page.text("#timeline output").split()
    return float(words[0]), float(words[3])


def legend(page):
    """The first chart's watts."""
    names, values = (page.texts(f".legend {part}") for part in (".name", ".value"))
    pairs = reversed(list(zip(names, values, strict=True)))
    return {name: float(re.search(r"[\d.]+", value)[0]) for name, value in pairs}


def pointer(page, share, actions=None):
    overlay = page.one(".overlay")
    offset = round((share - 0.5) * overlay.rect["width"])
    actions = actions or ActionChains(page.driver, duration=0)
    return actions.move_to_element_with_offset(overlay, offset, 0)


def figures(page):
    rows = (line.split("\t") for line in page.texts("#channel1 .figures tbody tr"))
    return {label: rest for label, *rest in rows}


def runs(flags):
    """The start and the end of each run of true ones. A line across it does not break it."""
    text = "".join("01"[flag] for flag in flags)
    return [match.span() for match in re.finditer("1+(0{1,8}1+)*", text)]


def scale(ticks, value_of):
    """From pixels to values, as the labels of an axis have it."""
    (first, start), (last, end) = ((value_of(text), at) for text, at in (ticks[0], ticks[-1]))
    return lambda at: first + (last - first) * (at - start) / (end - start)


def plot(page, kind):
    """As a user would read it off the axes."""
    drawn = page.driver.execute_script(PLOT, kind)
    log = scale(drawn["x"], lambda text: math.log(float(text.removesuffix(" Hz"))))
    y = scale(drawn["y"], lambda text: float(text[:-1]))
    curve = (pair.split() for pair in re.split("[ML]", drawn["curve"])[1:])
    return {
        "points": [(math.exp(log(x + w / 2)), y(top + h / 2)) for x, top, w, h in drawn["points"]],
        "bars": [(y(top + h), y(top)) for _, top, _, h in drawn["bars"]],
        "curve": [(math.exp(log(float(x))), y(float(at))) for x, at in curve],
        "aliased": math.exp(log(drawn["aliased"][0])),
        "rules": [y(top) for _, top, _, _ in drawn["rules"]],
    }


def write_csv(path, titles, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([titles, *rows])


def write_log(path, sensors, seconds, skip=(0, 0)):
    """Each sensor is a function of the time, updated every 50 ms and polled every 10 ms."""
    noise = random.Random(1)
    rows = []
    for update in range(20 * seconds):
        watts = [round(sensor(update / 20, noise.gauss(0, 1)), 2) for sensor in sensors.values()]
        times = (update / 20 + poll / 100 for poll in range(5))
        rows += [[f"{START + t:.3f}", *watts] for t in times if not skip[0] <= t < skip[1]]
    write_csv(path, ["time", *(f"{name} [W]" for name in sensors)], rows)


def write_phases(path, bursts):
    rows = [[name, START + start, START + end] for name, start, end in bursts]
    write_csv(path, ["name", "start", "end"], rows)


def test_it_opens_on_a_wave_that_the_simulated_sensor_redraws(assess):
    page = assess("--device", SENSOR)
    assert page.text("header .warning") == "SIMULATED" and "SIMULATED" in page.driver.title
    assert SENSOR in page.text("h1")
    period = float(re.fullmatch(r"square ([\d.]+) ms", page.text(".spans span").strip())[1]) / 1e3
    start, end = shown(page)
    assert period > 0.2 and 1.9 < (end - start) / period < 10
    assert legend(page) == pytest.approx({"readings": 301, "fitted model": 300}, abs=4)

    drawn = page.driver.execute_script(PIXELS)
    columns = drawn["columns"]
    pixel = (end - start) / len(columns)
    bursts = [(a * pixel, b * pixel) for a, b in runs(column["high"] for column in columns)]
    expected = [(i * period, (i + 0.5) * period) for i in range(round((end - start) / period))]
    assert sum(bursts, ()) == pytest.approx(sum(expected, ()), abs=8 * pixel)

    # A reading is of the 25 ms that ended 3 ms before its update, and it stands for 100 ms.
    def rows_between(first, last):
        spans = (((a + first) / pixel + 4, (a + last) / pixel - 4) for a, _ in expected)
        return [column["row"] for a, b in spans for column in columns[int(a) : int(b)]]

    high, low = rows_between(0.13, period / 2), rows_between(period / 2 + 0.13, period)
    assert len(high) > 100 and max(high) - min(high) < 5 and max(low) - min(low) < 5
    assert (drawn["height"] - low[0]) / (drawn["height"] - high[0]) == pytest.approx(
        1 / 3, abs=0.03
    )
    assert not any(column["red"] for column in columns)


def test_it_goes_to_each_stage_and_zooms(assess):
    page = assess("--device", SENSOR)
    buttons = page.all(".stages button")
    names = [button.get_attribute("aria-label") for button in buttons]
    assert {name.split()[0] for name in names} == {"steps", "random", "square", "pulses"}
    starts = []
    for button, name in zip(buttons, names, strict=True):
        button.click()
        page.settle()
        assert name in page.texts(".spans span")
        assert page.all(".stages [aria-pressed=true]") == [button]
        starts.append(shown(page)[0])
    assert starts == sorted(set(starts))

    page.press("steps")
    start, end = shown(page)
    first, last = runs(c["high"] for c in page.driver.execute_script(PIXELS)["columns"])[0]
    middle = (first + last) / 2 / page.one(".overlay").rect["width"]
    pointer(page, middle).perform()
    assert legend(page) == pytest.approx({"readings": 300, "fitted model": 300}, abs=5)
    pointer(page, 0.75, pointer(page, 0.25).click_and_hold()).release().perform()
    page.settle()
    quarter = (end - start) / 4
    assert shown(page) == pytest.approx((start + quarter, end - quarter), abs=quarter / 50)
    page.press("Reset")
    assert shown(page)[0] == 0 and shown(page)[1] > starts[-1]
    page.resize(400, 800)
    page.settle()
    assert page.driver.execute_script("return document.documentElement.scrollWidth") == 400


def boxcar(hertz):
    angle = math.pi * hertz * 0.025
    return 100 * math.sin(angle) / angle, -360 * hertz * (0.003 + 0.025 / 2)


def low_pass(hertz):
    turn = 2 * math.pi * hertz * 0.08
    return 100 / math.hypot(1, turn), -math.degrees(math.atan(turn))


@pytest.mark.parametrize(
    ("device", "truth"), [(SENSOR, boxcar), ("sim:period=100ms,window=0,tau=80ms", low_pass)]
)
def test_the_frequency_response_is_the_simulated_filter_s(assess, device, truth):
    page = assess("--device", device)
    for part, (kind, tolerance) in enumerate([("amplitude", 4), ("phase", 10)]):
        drawn = plot(page, kind)
        assert len(drawn["points"]) >= 6 and len(drawn["curve"]) > 100
        for hertz, value in drawn["points"] + drawn["curve"]:
            assert value == pytest.approx(truth(hertz)[part], abs=tolerance), (kind, hertz)
        for (_, value), (low, high) in zip(drawn["points"], drawn["bars"], strict=True):
            assert low < value < high
        assert drawn["aliased"] == pytest.approx(5, rel=0.01)
        assert drawn["rules"] == pytest.approx([70] if kind == "amplitude" else [], abs=0.1)


def test_a_counter_is_ranked_and_drawn_beside_its_reference(assess, joules):
    options = "--device", "sim:meter=1,gain=0.8,counter=1", "--reference", "meter0", "--quick"
    page = assess(*options)
    channels = json.loads(joules("assess", *options, "--json").stdout)["channels"]
    assert page.texts("#ranking a") == [channel["name"] for channel in channels]
    assert page.texts("#ranking .below") == [channel["verdict"] for channel in channels]
    page.press("steps")
    peaks = {"reference": 300, "readings": 240, "fitted model": 240}
    assert legend(page) == pytest.approx(peaks, rel=0.05)

    [sim] = (channel for channel in channels if channel["name"] == "sim")
    part = page.one("#ranking tr:not(:has(.tag)) a").get_attribute("hash")
    low, high = sim["intervals"]["gain"]
    assert f"gain\t{sim['gain']:.3f}\t{low:.3f} to {high:.3f}" in page.texts(f"{part} .figures tr")
    assert sim["reasons"]["read_seconds"] in page.text(f"{part} .unknown")


def test_a_log_alone_has_its_readings_and_its_gap(assess, tmp_path):
    sensors = {"gpu": lambda t, noise: 100 + 200 * (t >= 5) + noise, "dead": lambda *_: 7}
    write_log(tmp_path / "log.csv", sensors, 20, skip=(10, 14))
    page = assess("--from", "log.csv")
    assert not page.all("header .warning, svg, .stages")
    assert legend(page) == pytest.approx({"readings": 303}, abs=2)
    assert "The load is not known" in page.text("#timeline")
    assert float(figures(page)["update period"][0].split()[0]) == pytest.approx(50, rel=0.01)
    assert "window" not in figures(page) and "window" in page.text("#channel1 .unknown")
    assert re.search("dead: .*constant", page.text("#unrated"))
    page.press("Reset")
    columns = page.driver.execute_script(PIXELS)["columns"]
    [gap] = runs(column["red"] for column in columns)
    assert [20 * edge / len(columns) for edge in gap] == pytest.approx([10, 14], abs=0.15)
    assert not any(column["high"] for column in columns)


@pytest.mark.parametrize("name", ["<!--<script>", "<img src=x onerror=alert(1)>", "</script>"])
def test_names_stay_text(assess, tmp_path, name):
    path = tmp_path / f"{name}.csv"
    path.parent.mkdir(exist_ok=True)
    sensors = {name: lambda t, noise: 100 + 200 * (t % 2 >= 1.01) + noise}
    write_log(path, sensors | {f"{name}2": lambda _, noise: 50 + noise}, 12)
    write_phases(tmp_path / "phases.csv", [(name, i, i + 1) for i in range(1, 11, 2)])
    page = assess("--from", f"{name}.csv", "--phases", "phases.csv")
    for place in "h1", "#ranking a", ".legend h3", "#channel1 h2", "#unrated", "#notes":
        assert name in page.one(place).get_property("textContent"), place
    assert name in page.driver.title
    assert "not rated" in page.texts(".legend h3")[1]
    assert not page.all("img") and len(page.all("script")) == 3


def test_many_square_waves_are_in_a_menu(assess, tmp_path):
    bursts, time = [], 1
    for period in [0.2, 0.3] * 20:
        bursts += [("high", time + i * period, time + (i + 0.5) * period) for i in range(6)]
        time += 6 * period

    def sensor(t, noise):
        return 100 + 200 * any(start <= t - 0.013 < end for _, start, end in bursts) + noise

    write_log(tmp_path / "log.csv", {"gpu": sensor}, 62)
    write_phases(tmp_path / "phases.csv", bursts)
    page = assess("--from", "log.csv", "--phases", "phases.csv")
    menu = Select(page.one(".stages select"))
    assert len(menu.options) == 1 + 40
    menu.select_by_visible_text("square 300 ms, at 59.2 s")
    page.settle()
    assert shown(page)[0] == pytest.approx(59.2, abs=0.02)


def test_forty_fast_channels_fit_and_keep_their_spikes(assess, tmp_path):
    noise = random.Random(1)
    rows = [
        [f"{START + ms / 1000:.3f}", *(noise.randrange(100, 300) for _ in range(40))]
        for ms in range(15_000)
    ]
    for channel in range(40):
        rows[1000 + 301 * channel][1 + channel] = 900 + channel
    write_csv(tmp_path / "log.csv", ["time", *(f"p{i} [W]" for i in range(40))], rows)
    page = assess("--from", "log.csv")
    page.press("Reset")
    for _ in range(2):
        page.press("Show more channels")
    assert "held as means over" in page.text("#timeline")
    peaks = dict(zip(page.texts(".legend h3"), page.texts(".legend .value"), strict=True))
    assert peaks == {f"p{i} W": f"peak {900 + i}.0 W" for i in range(40)}
