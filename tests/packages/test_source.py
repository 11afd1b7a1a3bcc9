"""What pip builds on the user's machine."""

import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from new_user import build, check_command, check_features, check_python, inside, pip_install
from support import SOURCE

# The plug-in has been loaded if it asks for its settings.
OPEN_REDFISH = "import joules\nwith joules.measure(sensors='redfish'): pass"


@pytest.fixture(autouse=True)
def unoptimised(joules):
    """The wheel is the sdist's optimised build. Here that would only take four times as long."""
    joules.environment["SKBUILD_CMAKE_BUILD_TYPE"] = "None"


def test_the_sdist_has_the_whole_project(joules, sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    tracked = joules.execute("git", "-C", SOURCE, "ls-files").stdout.splitlines()
    assert set(tracked) - names == set()
    assert [name for name in names if name.startswith("build/")] == []


def git_url(joules):
    """Of a repository of its own, which holds changes that are not committed yet."""
    repository = joules.directory / "repository"
    joules.execute("git", "init", repository)
    git = ["git", f"--git-dir={repository}/.git", f"--work-tree={SOURCE}"]
    joules.execute(*git, "add", "--all")
    joules.execute(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All")
    return f"git+file://{repository}"


def test_from_git(joules, program):
    prefix = pip_install(joules, git_url(joules))
    python, command = prefix / "bin/python", prefix / "bin/joules"
    check_python(joules, program, python)
    check_command(joules, program, python, command)
    check_features(joules, program, python, command)

    assert "url=" in joules.execute(command, "run", "-s", "redfish", "true", status=125).stderr
    assert "url=" in joules.execute(python, "-c", OPEN_REDFISH, status=1).stderr


def test_the_sdist_with_only_a_c_compiler(joules, program, sdist, bootstrap):
    root = bootstrap("--variant=essential", "--include=gcc,libc6-dev,python3-dev,python3-venv")
    for absent in "bin/make", "bin/cmake", "bin/g++", "bin/gfortran", "include/jansson.h":
        assert not (root / "usr" / absent).exists()
    through = inside(joules, root)
    download = [sys.executable, "-m", "pip", "download", "--dest", "index"]
    build(joules, *download, "scikit-build-core", "cmake", "ninja")
    copy = Path(shutil.copy(sdist, joules.directory))

    joules.execute(*through, "python3", "-m", "venv", "venv")
    offline = ["--no-index", "--find-links", joules.directory / "index", "--no-cache-dir"]
    log = build(joules, *through, "venv/bin/pip", "install", "--verbose", *offline, copy)

    check_python(joules, program, "venv/bin/python", through)
    assert "The joules command is left out" in log
    assert "The Redfish plug-in is off" in log
    refusal = joules.execute(*through, "venv/bin/joules", "run", "true", status=125).stderr
    assert "libjansson-dev" in refusal
