import gc
import os
import re
import signal
import tempfile
from pathlib import Path

import pytest
import sanitizers
from browser import Browser
from control.tunable import Node
from support import Joules, Machine

# A sanitizer's report, or a crash as check_status or a bare assertion tells it.
HARM = re.compile(
    r"^E .*(Sanitizer|runtime error:|it crashed|assert \(?-(4|6|7|8|11) (==|is|in) )", re.MULTILINE
)
EXIT_HARM = 6
harmed = []


@pytest.fixture
def machine():
    """An empty /sys for simulated sensors. It is in memory, as a busy disk would hold them up."""
    with tempfile.TemporaryDirectory(prefix="machine-", dir="/dev/shm") as top:
        machine = Machine(Path(top, "root"))
        yield machine
        machine.stop()


@pytest.fixture
def joules(machine, tmp_path):
    """The command, seeing only `machine`, with the test's own directory as its current one."""
    return Joules(machine.root, tmp_path)


@pytest.fixture
def node():
    if os.geteuid() != 0:
        pytest.skip("it takes root to act as several users")
    # Other users must reach it, and its socket needs a short path.
    with tempfile.TemporaryDirectory(prefix="node-") as top:
        node = Node(Path(top))
        try:
            node.allow_changes()
            yield node
        finally:
            node.stop()


@pytest.fixture(scope="session")
def browser():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def data():
    """Public recordings of real hardware, which are not a part of this project."""
    if not os.environ.get("JOULES_TEST_DATA"):
        pytest.skip("JOULES_TEST_DATA is not set")
    return Path(os.environ["JOULES_TEST_DATA"])


@pytest.fixture(scope="session", autouse=True)
def own_state_directory(tmp_path_factory):
    """The user's sensor profiles must not reach a program that is started without `joules`."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


def pytest_configure():
    """In a background job these are ignored, which the programs under test would inherit."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def kind_of(item):
    return next((kind for kind in ("alone", "patient") if item.get_closest_marker(kind)), "others")


def pytest_collection_modifyitems(config, items):
    """scripts/run-tests asks for one kind at a time."""
    kind = os.environ.get("JOULES_TEST_KIND")
    kept = [item for item in sanitizers.chosen(items) if kind in (None, kind_of(item))]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def pytest_collection_finish():
    """Collecting garbage among all the tests would stall the threads that simulate sensors."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI, a skip would hide a step that is missing from the set-up."""
    report = yield
    lacks_data = "data" in item.fixturenames and not os.environ.get("JOULES_TEST_DATA")
    excused = lacks_data or item.get_closest_marker("hardware")
    if report.skipped and os.environ.get("JOULES_CI") and not excused:
        report.outcome = "failed"
        report.longrepr = f"only tests that need real hardware may skip in CI: {report.longrepr}"
    return report


def pytest_runtest_logreport(report):
    if report.failed and HARM.search(report.longreprtext):
        harmed.append(report.nodeid)


def pytest_sessionfinish(session):
    """After this status, scripts/run-tests tries nothing again."""
    if harmed:
        session.exitstatus = EXIT_HARM
