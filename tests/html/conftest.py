import pytest


@pytest.fixture
def show(browser, joules):
    """Opens the page of the recording `r`, or a given one. It must load and log nothing."""
    path = joules.directory / "page.html"

    def show(*options, made=False):
        if not made:
            joules("report", "r", "-o", path, *options)
        assert path.stat().st_size < 5_000_000
        browser.resize(1280, 1000)
        browser.open(path)
        return browser

    yield show
    assert browser.console() == []
    assert browser.requests() == [path.as_uri()]
