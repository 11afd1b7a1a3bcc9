"""The page of a job of several hosts and ranks."""

import pytest
from jobs import written
from selenium.webdriver.support.select import Select

pytestmark = pytest.mark.patient

WATTS = [100, 101, 99, 100, 150, 102]


def test_hosts_ranks_and_their_imbalance(joules, show):
    written.job(joules.directory / "r", WATTS, nodes="n[1-7]")
    page = show()
    hosts = {row.split()[0]: row for row in page.texts("#hosts tbody tr")}
    assert sorted(hosts) == [f"n{number}" for number in range(1, 8)]
    assert "MISSING" in hosts["n7"]
    assert [name for name, row in hosts.items() if "outlier: +49%" in row] == ["n5"]
    assert "the total lacks n7" in page.text("body")

    heights = [dot.rect["y"] for dot in page.all("#hosts circle")]
    assert sorted(range(6), key=heights.__getitem__) == sorted(range(6), key=lambda i: -WATTS[i])
    assert [dot.rect["y"] for dot in page.all("#hosts circle.outlier")] == [heights[4]]

    ranks = [row.split()[:2] for row in page.texts("#ranks tbody tr")]
    assert ranks == [[str(rank), f"n{1 + rank // 2}"] for rank in range(12)]
    # 8 s against a mean of 46 / 12
    page.press("Across ranks")
    assert "109%" in page.text("#regions")


def test_thousands_of_hosts_fit_and_keep_their_outlier(joules, show):
    watts = [100 + number % 3 for number in range(2000)]
    watts[1900] = 200
    written.job(joules.directory / "r", watts, ranks_each=1)
    page = show()
    assert len(page.all("#hosts circle")) == 2000
    assert "n1901" in page.text("#hosts")
    Select(page.one("#timeline select")).select_by_visible_text("n12")
    assert page.texts("#timeline .legend .name") == [*(f"n{n}" for n in range(9, 17)), "cpu0"]


def test_a_hosts_name_stays_text(joules, show):
    for rank, name in enumerate(["<img src=x>", "</script>"]):
        chunks = written.opening(name, rank) + written.counts(100, 0, 1) + written.closing(0, 1)
        written.save(joules.directory / "r", str(rank), written.turn(rank, chunks))
    page = show()
    assert "<img src=x>" in page.text("#hosts")
    assert "</script>" in page.text("#ranks")


def test_the_share_of_a_shared_host_is_called_a_model(joules, show):
    second = written.SECOND
    times = {"cpu_ns": 15 * second, "busy_start_ns": second, "busy_end_ns": 21 * second}
    chunks = written.opening("n1", 0) + written.counts(10, 0, 10) + written.closing(0, 10, **times)
    written.save(joules.directory / "r", "n1", written.turn(0, chunks))
    (tile,) = [text for text in show().texts(".tile") if "share" in text]
    assert all(part in tile for part in ("75.00", "other 25.00 J", "a model"))
