"""The page in Chromium, as a user sees and handles it."""

import random

import jrec
import pytest
from known_power import MS, START, counter, mark, visit, write
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from support import actor

pytestmark = pytest.mark.patient

# It reads a copy, as Chromium warns of a canvas that is read twice.
READ = """
const canvas = document.querySelectorAll(arguments[0])[arguments[1]].querySelector("canvas");
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const {width, height, data} = copy.getImageData(0, 0, canvas.width, canvas.height);
"""

# For each column of a canvas: the highest row with a line, and whether it has a gap's red.
PIXELS = """
const columns = [];
for (let x = 56; x < width; x++) {
  const column = {top: null, red: false};
  for (let y = height - 1; y >= 0; y--) {
    const [r, g, b, a] = data.subarray(4 * (y * width + x));
    if (a > 40 && r < 100) column.top = y;
    column.red ||= r > 240 && g < 230;
  }
  columns.push(column);
}
return columns;
"""


def columns(page, chart=0):
    return page.driver.execute_script(READ + PIXELS, "#timeline .chart", chart)


def painted(page, row):
    """The opacity of each pixel of a region's row."""
    return page.driver.execute_script(READ + "return [...data]", ".region", row)[3::4]


def at(items, share):
    return items[int(share * len(items))]


def legend(page):
    return dict(zip(page.texts(".legend .name"), page.texts(".legend .value"), strict=True))


def shown(page):
    words = page.text("#timeline output").split()
    return float(words[0]), float(words[3])


def pointer(page, share, actions=None):
    overlay = page.one(".overlay")
    offset = round((share - 0.5) * overlay.rect["width"])
    actions = actions or ActionChains(page.driver, duration=0)
    return actions.move_to_element_with_offset(overlay, offset, 0)


def rows(page, section):
    return [line.split("\t") for line in page.texts(f"#{section} tbody tr")]


@pytest.fixture
def solver(tmp_path):
    """100 W for 2 s and then 300 W for 2 s, beside 20 W."""
    events = visit("setup", 0, 1000) + visit("solve", 2000, 4000) + visit("halo", 2500, 3000)
    events += visit("blink", 1500.2, 1500.3) + mark("converged", 3000)
    cycles = [(START + i * 1000 * MS, n * 10**9) for i, n in enumerate([0, 1, 2, 5, 8])]
    clock = [(time_ns, 2400) for time_ns, _ in cycles]
    chunks = [
        counter(0, "cpu0", [100] * 2000 + [300] * 2000),
        counter(1, "dram0", [20] * 4000),
        jrec.metric(0, "cycles", cycles, counted=True),
        jrec.metric(1, "cpu0.clock", clock, scale=1e6, unit="Hz"),
        jrec.metric(2, "gpu0.throttle.thermal", [(time_ns, 0) for time_ns, _ in cycles]),
        jrec.events(events),
    ]
    write(tmp_path / "r", chunks, 4000)


def test_it_draws_power_regions_marks_and_counters(solver, show):
    page = show("--price", "0.25", "--pue", "1.5", "--work", "88e9flop")
    energy, time, power, work, facility, cost = page.texts(".tile b")
    assert (energy, time, power, work, facility) == ("880.0", "4.000", "220.0", "0.1000", "1320")
    assert float(cost) == pytest.approx(1320 / 3.6e6 * 0.25, rel=1e-3)
    assert legend(page) == {
        "total": "peak 320.0 W",
        "cpu0": "peak 300.0 W",
        "dram0": "peak 20.00 W",
        "cycles": "peak 3.000 G/s",
        "cpu0.clock": "peak 2.400 GHz",
    }
    total = columns(page)
    low, high = (150 - at(total, share)["top"] for share in (0.48, 0.52))
    assert low / high == pytest.approx(120 / 320, abs=0.02)
    assert not any(column["red"] for column in total)
    assert page.texts(".region .name") == ["setup", "blink", "solve", "halo"]
    assert [at(painted(page, 3), x) > 0 for x in (0.61, 0.64, 0.74, 0.76)] == [0, 1, 1, 0]
    assert any(painted(page, 1))
    overlay, label = page.one(".overlay").rect, page.one(".marks .lane span")
    assert label.text == "converged"
    assert label.rect["x"] == pytest.approx(overlay["x"] + 0.75 * overlay["width"], abs=1)
    assert [row[:2] for row in rows(page, "metrics")] == [
        ["cycles", "8.000 G"],
        ["cpu0.clock", "2.400 GHz"],
    ]
    page.resize(400, 800)
    page.settle()
    assert page.driver.execute_script("return document.documentElement.scrollWidth") == 400
    assert at(columns(page), 0.45)["top"] > at(columns(page), 0.55)["top"]


def test_it_zooms_pans_and_tells_values(solver, show):
    page = show()
    pointer(page, 0.25).perform()
    assert legend(page)["cpu0"] == "100.0 W"
    pointer(page, 0.75, pointer(page, 0.55).click_and_hold()).release().perform()
    page.settle()
    assert shown(page) == pytest.approx((2.2, 3), abs=0.01)
    assert len({column["top"] for column in columns(page)[2:-2]}) == 1
    assert [at(painted(page, 3), x) > 0 for x in (0.35, 0.4)] == [False, True]
    drag = pointer(page, 0.25).key_down(Keys.SHIFT).click_and_hold()
    pointer(page, 0.75, drag).release().key_up(Keys.SHIFT).perform()
    page.settle()
    assert shown(page) == pytest.approx((1.8, 2.6), abs=0.01)
    for name, expected in ("Reset", (0, 4)), ("Zoom in", (1, 3)), ("Later", (1.5, 3.5)):
        page.press(name)
        assert shown(page) == expected
    page.one("#timeline").send_keys(Keys.LEFT, "+")
    page.settle()
    assert shown(page) == (1.5, 2.5)
    origin = ScrollOrigin.from_element(page.one(".overlay"))
    wheel = ActionChains(page.driver).key_down(Keys.CONTROL).scroll_from_origin(origin, 0, -200)
    wheel.key_up(Keys.CONTROL).perform()
    page.settle()
    assert shown(page) == pytest.approx((1.75, 2.25), abs=0.01)
    pointer(page, 0.5).double_click().perform()
    page.settle()
    assert shown(page) == (0, 4)


def test_regions_sort_and_show_their_bounds(solver, show):
    page = show()

    def names():
        return [name.split(" / ")[-1] for name in page.texts("#regions .branch")]

    assert rows(page, "regions")[1][3] == "\N{EN DASH}"
    bars = page.all("#regions .bar")
    fills = [bar.find_elements("css selector", ".fill") for bar in bars]
    assert not fills[1] and "unresolved" in page.texts("#regions tbody tr")[1]
    assert fills[0][0].rect["width"] / fills[2][0].rect["width"] == pytest.approx(120 / 640, 0.02)
    assert len(page.all("#regions .whisker")) == 4
    page.button("joules", "#regions").send_keys(Keys.ENTER)
    assert names() == ["solve", "halo", "setup", "blink"]
    assert page.texts("#regions .branch")[1] == "solve / halo"
    page.button("joules", "#regions").send_keys(Keys.SPACE)
    assert names() == ["setup", "halo", "solve", "blink"]
    page.press("Tree order")
    assert names() == ["setup", "blink", "solve", "halo"]
    indents = [name.value_of_css_property("padding-left") for name in page.all(".branch")]
    assert [indent != "0px" for indent in indents] == [False, False, False, True]
    page.press("Counters")
    assert rows(page, "regions")[2] == ["solve", "640.0", "6.000 G"]


def test_a_spike_and_a_gap_survive_decimation(tmp_path, show):
    """More samples than a page holds, of channels that are not read at the same moments."""
    noise = random.Random(1)
    watts = [[noise.uniform(90, 110) for _ in range(250_000)] for _ in range(3)]
    watts[0][62_500] = 900
    watts[1][62_499:62_502] = watts[2][62_499:62_502] = [100] * 3
    # No real power can move a counter so far.
    watts[1][187_500] = 1e9
    chunks = [counter(i, f"cpu{i}", watts[i], start_ns=START - i * 370_000) for i in range(3)]
    write(tmp_path / "r", chunks, 249_000)
    page = show()
    assert "Of power, this page holds the mean, lowest and highest" in page.text("#timeline")
    assert legend(page)["cpu0"] == "peak 900.0 W"
    assert legend(page)["total"] == "peak 1100 W"
    for chart, height, share in (0, 150, 300 / 1100), (1, 88, 100 / 900):
        drawn = columns(page, chart)
        tops = [height - column["top"] for column in drawn]
        assert tops.index(max(tops)) / len(tops) == pytest.approx(0.251, abs=0.005)
        assert at(tops, 0.5) / max(tops) == pytest.approx(share, abs=0.04)
        red = [i / len(drawn) for i, column in enumerate(drawn) if column["red"]]
        assert red and red == pytest.approx([0.753] * len(red), abs=0.005)
    assert "INCOMPLETE" in page.text("#totals") and "not whole" in page.text("#totals")
    peaks = [float(text.split()[0]) for text in page.texts(".profile b")]
    assert peaks == pytest.approx([1100, 300 + 800 / 32, 301], abs=5)
    page.press("cpu2", "#timeline")
    assert legend(page)["cpu2"] == "peak 110.0 W" and legend(page)["cpu0"] == ""
    page.press("Zoom to the peak")
    assert shown(page) == pytest.approx((61, 64), abs=0.01)
    assert legend(page)["total"] == "peak 1100 W"


def test_the_total_has_no_peak_where_one_channel_relieves_another(tmp_path, show):
    rising = counter(0, "cpu0", [100] * 50 + [300] * 50)
    falling = counter(1, "cpu1", [300] * 51 + [100] * 50, start_ns=START - MS + 2000)
    write(tmp_path / "r", [rising, falling], 100)
    assert float(legend(show())["total"].split()[1]) == pytest.approx(400, abs=1)


@pytest.mark.parametrize(
    ("step_ms", "expected"),
    [
        (1, {"1 ms, as sampled": 1100, "32 ms means": 100 + 1000 / 32, "1 s means": 101}),
        (100, {"100 ms, as sampled": 1100, "1 s means": 200}),
        (1000, {}),
    ],
)
def test_coarser_profiles_keep_the_energy(tmp_path, show, step_ms, expected):
    watts = [100] * (3000 // step_ms) + [600]
    watts[1500 // step_ms] = 1100
    write(tmp_path / "r", [counter(0, "gpu0", watts, step_ms * MS)], len(watts) * step_ms)
    page = show()
    peaks = [float(text.split()[0]) for text in page.texts(".profile b")]
    found = dict(zip(page.texts(".profile h3"), peaks, strict=True))
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "name", ["</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "=1+1", "&lt;\\\"'\u2028"]
)
def test_names_stay_text(tmp_path, show, name):
    levels = [(START + i * MS, i) for i in range(101)]
    chunks = [
        counter(0, name, [100] * 100, component="cpu", note=name, sensor=name[:23]),
        jrec.metric(0, name, levels, unit=name[:15], note=name),
        jrec.record(jrec.UNAVAILABLE, sensor="nvml", reason=name, fix=name, component="gpu"),
        jrec.events(visit(name, 10, 90) + mark(name, 50)),
    ]
    write(tmp_path / "r", chunks, 100, command=[name])
    page = show()
    pointer(page, 0.5).perform()
    places = "h1, .power .name, .metric .name, .region .name, .marks .lane span, .tip, .branch"
    places += ", #profiles option, #channels tbody, #metrics tbody, #marks tbody, #notes"
    for place in places.split(", "):
        assert name in page.one(place).get_property("textContent"), place
    assert name.strip() in page.driver.title
    assert "MISSING: gpu" in page.text("#totals")
    assert not page.all("img") and len(page.all("script")) == 3


def test_threads_and_tasks_share_a_region_s_row(tmp_path, show):
    events = [e for i in range(200) for e in visit("work", 100 + i, 300 + i / 2, thread=i + 1)]
    events += [e for i in range(200) for e in visit("work", 600 + i, 601 + i, thread=2**31 + i)]
    write(tmp_path / "r", [counter(0, "cpu0", [100] * 1000), jrec.events(events)], 1000)
    row = painted(show(), 0)
    shares = 0.09, 0.11, 0.39, 0.41, 0.59, 0.61, 0.79, 0.81
    assert [at(row, share) > 200 for share in shares] == [0, 1, 1, 0, 0, 1, 1, 0]


def test_repeats_and_idle_time(tmp_path, show):
    watts = [10] * 1000 + [100] * 1000 + [999] * 200 + [120] * 1000
    spans = {0: (0, 1000), 1: (1000, 2000), 2: (2200, 3200)}
    write(tmp_path / "r", [counter(0, "cpu0", watts)], spans, repeated=1)
    page = show()
    assert page.texts(".spans .lane span") == ["idle", "run 1", "run 2"]
    assert [row[2] for row in rows(page, "runs")] == ["100.0", "120.0"]
    assert page.texts(".tile b") == ["110.0", "1.000", "110.0", "100.0"]
    assert "95% confidence" in page.text("#totals") and "mean of 2 runs" in page.text("header")
    assert legend(page) == {"cpu0": "peak 120.0 W"}
    assert at(columns(page), 2100 / 3200) == {"top": None, "red": False}


def test_hosts_share_the_axis(tmp_path, show):
    for number in 1, 2:
        chunks = [counter(i, f"cpu{i}", [100 * number] * 1000) for i in range(2)]
        chunks.append(jrec.events(visit("solve", 0, 1000)))
        write(tmp_path / "r", chunks, 1000, f"n{number}", unix_ns=(1_700_000_000 + number) * 10**9)
    page = show()
    assert "2 hosts · 2023-11-14 22:13:21 UTC" in page.text("header")
    assert [at(painted(page, 0), share) > 0 for share in (0.25, 0.75)] == [True, False]
    page.all("#timeline option")[1].click()
    page.settle()
    watts = {"n1": 200, "n2": 400, "cpu0": 200, "cpu1": 200}
    assert legend(page) == {name: f"peak {value}.0 W" for name, value in watts.items()}
    assert [at(painted(page, 0), share) > 0 for share in (0.25, 0.75)] == [False, True]


def test_a_run_of_5_ms(tmp_path, show):
    write(tmp_path / "r", [counter(0, "cpu0", [10, 20, 30, 40, 50])], 5)
    page = show()
    assert page.text("#timeline output") == "0.000 ms to 5.000 ms"
    tops = [at(columns(page), (i + 0.5) / 5)["top"] for i in range(5)]
    assert tops == sorted(set(tops), reverse=True)
    assert not page.all("#regions, #profiles, #metrics, #marks")


def test_too_many_regions_and_marks_are_left_out_and_said(tmp_path, show):
    """A page takes six bytes for each of these letters."""
    wide = "<" * 990
    events = [e for i in range(2100) for e in visit(f"{i}{wide[:300]}", i / 50, i / 50 + 0.01)]
    events += [e for i in range(1500) for e in mark(wide, i / 20)]
    chunks = [counter(0, "cpu0", [100] * 100), jrec.events(events)]
    write(tmp_path / "r", chunks, 100, command=[wide * 1000])
    page = show()
    listed = len(page.texts("#regions tbody tr"))
    assert listed > 0 and f"Left out for size: {2100 - listed} more" in page.text("#regions")
    marks = len(page.texts(".marks .lane span"))
    assert f"for size: {2100 - listed} regions, {1500 - marks} marks" in page.text("#timeline")
    rows_at_first = len(page.texts(".region"))
    page.press("Show more regions")
    assert len(page.texts(".region")) > rows_at_first


def test_too_many_channels_and_metrics_are_left_out_and_said(tmp_path, show):
    chunks = [counter(i, f"cpu{i}", [100, 110] * 5, 10 * MS) for i in range(300)]
    chunks += [jrec.metric(i, f"level{i}", [(START, 1), (START + MS, 2)]) for i in range(260)]
    write(tmp_path / "r", chunks, 100)
    page = show()
    assert page.texts(".tile b")[0] == "3150"
    assert legend(page)["total"] == "peak 33000 W"
    assert "for size: 45 channels, 4 counters and levels." in page.text("#timeline")


def test_run_writes_a_page_that_says_it_is_an_estimate(joules, show):
    joules("run", "--price", "1", "-o", "page.html", *actor("+solve spin=50 -solve"))
    page = show(made=True)
    assert ["ESTIMATED" in tile for tile in page.texts(".tile")] == [True, False, True, True]
    for place in ".legend", "#regions h2", "#channels tbody":
        assert "ESTIMATED" in page.text(place), place
    assert page.texts(".region .name") == ["solve"]
    assert "Fix: " in page.text("#notes")


def test_a_run_without_a_recording_has_its_summary(machine, joules, show):
    machine.zone("intel-rapl:0", "package-0", watts=50)
    joules("run", "-o", "page.html", "sleep", "0.1", env={"TMPDIR": "/nonexistent"})
    page = show(made=True)
    assert "measured: cpu" in page.text("#totals")
    assert "There is none" in page.text("#timeline")
    assert "regions are not recorded" in page.text("#notes")


def test_a_single_reading_of_power_keeps_its_height(tmp_path, show):
    rows = "".join(f"{ms / 1000},{900 if ms == 500 else 100},50\n" for ms in range(2001))
    (tmp_path / "r").write_text("time,gpu0 [W],gpu1 [W]\n" + rows)
    page = show()
    assert page.texts(".profile h3")[0] == "1 ms, as sampled"
    peaks = [float(text.split()[0]) for text in page.texts(".profile b")]
    assert peaks == pytest.approx([950, 150 + 800 / 32, 150.8], rel=1e-3)


def test_the_sliver_at_a_runs_end_is_no_peak(tmp_path, show):
    """The counter gains 0.1 J each millisecond, and its last update falls into 0.2 ms."""
    readings = [(START + ms * MS, ms * 100_000) for ms in range(0, 2001, 10)]
    readings.append((readings[-1][0] + MS // 5, readings[-1][1] + 100_000))
    jrec.write(tmp_path / "r/0.jrec", "n1", readings)
    assert float(show().texts(".profile b")[0].split()[0]) == pytest.approx(1100 / 10.2, rel=1e-3)
