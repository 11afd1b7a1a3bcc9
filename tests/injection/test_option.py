"""--inject, the environment that it sets, and the library as a guest."""

import shutil
import subprocess

import pytest
from injected import VARIABLES, calls, nvtx_actor, said
from support import BUILD, JOULES

GUEST = str(BUILD / "joules-modules/inject.so")
NVTX, OPENMP, CUDA = VARIABLES


def tools_under(joules, *options, **keywords):
    lines = joules("run", *options, "env", "-0", **keywords).stdout.split("\0")
    pairs = (line.partition("=") for line in lines)
    return {name: value for name, _, value in pairs if name in VARIABLES}


@pytest.mark.parametrize(
    ("options", "names"),
    [([], VARIABLES), (["--inject", "cuda,nvtx"], [NVTX, CUDA]), (["--inject=none"], [])],
)
def test_it_chooses_the_variables(joules, options, names):
    assert tools_under(joules, *options) == dict.fromkeys(names, GUEST)


@pytest.mark.parametrize("kinds", ["omp", "nvtx,", "none,cuda"])
def test_it_refuses_other_kinds(joules, kinds):
    assert "nvtx,openmp,cuda" in joules("run", "--inject", kinds, "true", status=125).stderr


def test_the_users_tool_stays_and_they_are_told(joules):
    theirs = {OPENMP: "/opt/tool.so"}
    assert tools_under(joules, env=theirs) == dict.fromkeys(VARIABLES, GUEST) | theirs
    assert tools_under(joules, "--inject", "none", env=theirs) == theirs
    [note] = joules.run("--inject", "openmp", "true", env=theirs)["notes"]
    assert f"{OPENMP} names another tool, /opt/tool.so" in note
    assert joules.run("--inject", "nvtx", *nvtx_actor("mark=m"), env=theirs)["notes"] == []


def test_a_tool_that_is_in_the_process_keeps_nvtx(joules):
    source = 'int InitializeInjectionNvtx2Preinject(void *get) { return write(1, "mine", 4); }'
    joules.execute("gcc", "-shared", "-w", "-xc", "-", "-o", "tool.so", input=source)
    environment = {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    command = ["env", "LD_PRELOAD=./tool.so", *nvtx_actor("push=a pop")]
    assert joules("run", "-o", "s.json", *command, env=environment).stdout == "mine"
    assert "another NVTX tool" in said(joules.load("s.json"))


def test_the_inner_of_two_runs_gets_the_regions(joules):
    inner = [JOULES, "run", "-o", "inner.json"]
    outer = joules.run(*inner, *nvtx_actor("push=a pop"))
    assert (calls(outer), calls(joules.load("inner.json"))) == ({}, {"a": 1})
    assert outer["notes"] == joules.load("inner.json")["notes"] == []
    assert tools_under(joules, *inner, "--inject", "openmp") == {OPENMP: GUEST}


def test_only_a_kind_that_was_named_is_missed(joules):
    assert joules.run("true")["notes"] == []
    text = said(joules.run("--inject", "nvtx,cuda", "true"))
    assert "no process called NVTX" in text
    assert "no process started CUDA" in text


def test_without_the_library_only_the_option_fails(joules, tmp_path):
    alone = shutil.copy(JOULES, tmp_path / "joules")
    assert "inject" not in joules.execute(alone, "run", "true").stderr
    assert "inject.so" in joules.execute(alone, "run", "--inject=nvtx", "true", status=125).stderr


@pytest.mark.parametrize("recorder", [{}, {"JOULES_EVENTS": "/proc/1/fd/999:gone"}])
def test_the_library_is_silent_without_a_recorder(joules, recorder):
    process = joules.execute(*nvtx_actor("every-form"), env={NVTX: GUEST} | recorder)
    assert process.stdout + process.stderr == ""


def test_the_library_needs_libc_and_shows_only_its_entries():
    def read(*command):
        return subprocess.run([*command, GUEST], capture_output=True, text=True, check=True).stdout

    defined = read("nm", "--dynamic", "--defined-only", "--just-symbols").split()
    assert set(defined) == {"InitializeInjection", "InitializeInjectionNvtx2", "ompt_start_tool"}
    dynamic = read("readelf", "--dynamic")
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert all(name.startswith(("libc.", "ld-", "libdl.", "libpthread.")) for name in needed)
    assert " TLS " not in read("readelf", "--segments")
