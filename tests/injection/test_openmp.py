"""Real OpenMP programs, built with clang and with gcc."""

import platform
import re
import shutil
import sys

import pytest
from injected import calls, said, unfinished
from support import JOULES

HEAT = """\
#include <omp.h>
#include <stdio.h>

double cells[1000];

__attribute__((noinline)) double solve(double step)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 1000; i++)
        sum += cells[i] += step;
    return sum;
}

static inline __attribute__((always_inline)) void clear(double value)
{
#pragma omp parallel
    cells[omp_get_thread_num()] = value;
}

int main(int count, char **arguments)
{
    double sum = 0;
    clear(count - 1);
    for (int i = 0; i < 5; i++)
        sum = solve(count);
    clear(sum);
    printf("%g\\n", sum);
    return 0;
}
"""
NAMED = {"omp parallel clear (heat.c:17)": 2, "omp parallel solve (heat.c:9)": 5}
ON_X86 = platform.machine() == "x86_64"
ON_LLVM = ["env", "LD_PRELOAD=libomp.so.5"]


@pytest.fixture
def build(joules):
    joules.environment |= {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}

    def run(compiler, *options, source=HEAT, file="heat.c"):
        (joules.directory / file).write_text(source)
        joules.execute(compiler, "-fopenmp", "-o", "heat", file, *options)

    return run


@pytest.mark.parametrize("options", [["-O0"], ["-O2"], ["-O2", "-no-pie"]], ids=" ".join)
def test_clang(joules, build, options):
    build("clang", "-g", *options)
    assert joules("run", "-o", "summary.json", "./heat").stdout == "5000\n"
    summary = joules.load("summary.json")
    assert calls(summary) == NAMED
    assert (summary["notes"], unfinished(summary)) == ([], set())


def test_gcc_needs_llvms_runtime_and_is_told_so(joules, build):
    build("gcc", "-g", "-O2")
    summary = joules.run("--inject", "openmp", "./heat")
    assert calls(summary) == {}
    assert " ".join(ON_LLVM) in said(summary)
    summary = joules.run("--inject", "openmp", *ON_LLVM, "./heat")
    assert calls(summary) == NAMED or not ON_X86
    assert sum(calls(summary).values()) == 7
    assert summary["notes"] == []


def test_a_runtime_whose_tools_are_off_is_not_blamed(joules, build):
    build("clang")
    summary = joules.run("--inject", "openmp", "./heat", env={"OMP_TOOL": "disabled"})
    assert calls(summary) == {}
    assert "OMP_TOOL=disabled" in said(summary)


IN_A_ROW = """\
double cells[1000];
__attribute__((noinline)) void solve(double step)
{
#pragma omp parallel for
    for (int i = 0; i < 1000; i++)
        cells[i] += step;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 1000; i++)
        cells[i] += i;
#pragma omp parallel
    cells[0] = 1;
#pragma omp parallel
    cells[1] = step;
}
int main(int count, char **arguments)
{
    for (int i = 0; i < count + 2; i++) {
#pragma omp parallel
        cells[2] = 1;
        solve(i);
#pragma omp parallel
        cells[3] = 1;
    }
}
"""


@pytest.mark.parametrize("options", ["-O0", "-O2", "-O3 -fno-plt", "-O2 -fno-pie -no-pie"])
def test_gcc_gives_regions_in_a_row_no_lines_of_their_own_but_they_stay_apart(
    joules, build, options
):
    build("gcc", "-g", *options.split(), source=IN_A_ROW)
    found = calls(joules.run(*ON_LLVM, "./heat"))
    assert list(found.values()) == [3] * 6
    places = [("main", 18), *(("solve", line) for line in (4, 7, 10, 12)), ("main", 21)]
    named = [f"omp parallel {function} (heat.c:{line})" for function, line in places]
    assert [name for name in found if "+0x" not in name] == (named if ON_X86 else [])


AT_THE_END = """\
double cells[1000];
__attribute__((noinline)) void relax(void)
{
#pragma omp parallel
    cells[0] = 1;
}
__attribute__((noinline)) void smooth(void)
{
#pragma omp parallel for
    for (int i = 0; i < 1000; i++)
        cells[i] += i;
}
__attribute__((noinline)) void step(void) { cells[1]++; smooth(); }
__attribute__((noinline)) void either(int which) { if (which) relax(); else smooth(); }
void (*volatile chosen)(void) = relax;
int main(int count, char **arguments)
{
    relax();
    smooth();
    relax();
    step();
    step();
    chosen();
    either(count);
    return 0;
}
"""


@pytest.mark.parametrize(
    "command",
    ["clang", "gcc", "gcc -fno-plt", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -fno-pie -no-pie"],
)
def test_a_region_at_the_end_of_a_function_is_not_taken_for_its_callers(joules, build, command):
    build(*command.split(), "-g", "-O2", source=AT_THE_END)
    found = calls(joules.run(*ON_LLVM, "./heat"))
    assert sum(found.values()) == 7
    if ON_X86:
        assert found.pop("omp parallel relax (heat.c:4)") == 2
        assert found.pop("omp parallel smooth (heat.c:9)") == 3
        assert [name.partition(" (")[0] for name in found] == ["omp parallel called from main"] * 2


def test_a_recording_keeps_the_names(joules, build):
    build("clang", "-g")
    joules.run("--record", "r", "./heat")
    (joules.directory / "heat").unlink()
    assert calls(joules.report("r")) == NAMED


def counted(summary):
    return sorted((re.sub("0x[0-9a-f]+", "N", name), n) for name, n in calls(summary).items())


def test_without_lines_a_region_has_its_function_and_an_address_for_addr2line(joules, build):
    build("clang", "-g")
    joules.execute("strip", "--strip-debug", "-o", "bare", "heat")
    summary = joules.run("./bare")
    names = [("omp parallel main (bare+N)", 1)] * 2 + [("omp parallel solve (bare+N)", 5)]
    assert counted(summary) == names
    address = re.search(r"solve \(bare\+(\w+)", " ".join(calls(summary)))[1]
    assert "heat.c:9" in joules.execute("addr2line", "-e", "heat", address).stdout


BY_ADDRESS = [("omp parallel (heat+N)", count) for count in (1, 1, 5)]


def test_a_stripped_program_has_addresses(joules, build):
    build("clang", "-s")
    assert counted(joules.run("./heat")) == BY_ADDRESS


def test_a_program_that_was_replaced_gets_no_names_from_its_successor(joules, build):
    build("clang", "-g")
    summary = joules.run("sh", "-c", "./heat && cp heat new && mv new heat")
    assert counted(summary) == BY_ADDRESS
    assert "heat was changed or removed" in said(summary)


def test_without_libdw_the_package_is_named(joules, build, tmp_path):
    build("clang", "-g")
    (tmp_path / "joules-modules").mkdir()
    shutil.copy(JOULES.parent / "joules-modules/inject.so", tmp_path / "joules-modules")
    joules.execute(shutil.copy(JOULES, tmp_path), "run", "-o", "summary.json", "./heat")
    assert counted(joules.load("summary.json")) == BY_ADDRESS
    assert "libdw" in said(joules.load("summary.json"))


def test_a_symbol_of_cpp_is_demangled(joules, build):
    build("clang++", file="heat.cpp")
    assert ("omp parallel solve(double) (heat+N)", 5) in counted(joules.run("./heat"))


def test_instances_of_a_template_stay_apart(joules, build):
    source = """\
template <class T> struct Grid {
    T cell;
    void relax(T step)
    {
#pragma omp parallel
        cell = step;
    }
};
int main() { Grid<int>().relax(1), Grid<double>().relax(1); }
"""
    build("clang++", "-g", "-O2", source=source, file="heat.cpp")
    names = [f"omp parallel Grid<{kind}>::relax({kind}) (heat.cpp:5)" for kind in ("int", "double")]
    assert calls(joules.run("./heat")) == dict.fromkeys(names, 1)


def test_a_procedure_of_fortran_has_its_module(joules, build):
    source = """\
module ocean
contains
  subroutine advect(cell)
    !$omp parallel
    cell = 1
    !$omp end parallel
  end subroutine
end module
use ocean
call advect(cell)
end
"""
    build("gfortran", "-g", source=source, file="heat.f90")
    [name] = calls(joules.run(*ON_LLVM, "./heat"))
    assert name.startswith("omp parallel ocean::advect (" + ("heat.f90:4)" if ON_X86 else ""))


def test_nested_regions_and_a_fork(joules, build):
    source = """\
#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **arguments)
{
#pragma omp parallel num_threads(3)
    {
#pragma omp parallel
        usleep(count);
    }
    int parent = fork();
#pragma omp parallel if (parent)
    usleep(count);
    wait(0);
}
"""
    build("clang", "-g", source=source)
    summary = joules.run("./heat")
    outer, inner = "omp parallel main (heat.c:5)", "omp parallel (heat.c:7)"
    after = "omp parallel main (heat.c:11)"
    assert calls(summary) == {outer: 1, f"{outer}/{inner}": 1, inner: 2, after: 2}
    assert not unfinished(summary)


def test_a_library_that_takes_the_place_of_another_has_its_own_names(joules, build):
    build("clang", "-g", "-shared", "-fPIC")
    (joules.directory / "heat").rename(joules.directory / "first.so")
    build("clang", "-g", "-shared", "-fPIC", file="cold.c")
    (joules.directory / "heat").rename(joules.directory / "second.so")
    source = """\
#include <dlfcn.h>
#include <omp.h>
int main(int count, char **arguments)
{
    omp_set_num_threads(1);
    while (*++arguments) {
        void *library = dlopen(*arguments, RTLD_NOW);
        ((double (*)(double))dlsym(library, "solve"))(1);
        dlclose(library);
    }
}
"""
    build("clang", source=source)
    summary = joules.run("./heat", "./first.so", "./second.so")
    assert calls(summary) == {f"omp parallel solve ({name}.c:9)": 1 for name in ("heat", "cold")}


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("os.chdir('other')", "omp parallel solve (heat.c:9)"),
        ("os.rename('other/heat', 'heat')", "omp parallel (heat+N)"),
    ],
    ids=["folder", "file"],
)
def test_names_come_from_the_library_that_was_loaded(joules, build, change, name):
    build("clang", "-g", "-shared", "-fPIC", file="cold.c")
    (joules.directory / "other").mkdir()
    (joules.directory / "heat").rename(joules.directory / "other/heat")
    build("clang", "-g", "-shared", "-fPIC")
    program = f"import ctypes, os; library = ctypes.CDLL('./heat'); {change}; library.solve()"
    assert counted(joules.run(sys.executable, "-c", program)) == [(name, 1)]
