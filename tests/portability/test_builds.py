"""Other compilers, other processors, and a system with only what is required."""

import json
import os
import subprocess

import pytest
from compatibility.kept import RELEASES, assert_as_stored
from guest.packages import cached, call
from support import SOURCE

BUILDS = SOURCE / "build/portability"
UNIT_TESTS = sorted(path.stem for path in SOURCE.glob("tests/unit/test_*.c"))
# The compiler's, Debian's and QEMU's names.
PROCESSORS = {"aarch64": ("arm64", "aarch64"), "powerpc64le": ("ppc64el", "ppc64le")}
LIBRARIES = ["libcmocka0", "libcmocka-dev", "libjansson4", "libjansson-dev"]


def build(name, *options):
    """Returns the folder, and what configuring said."""
    folder = BUILDS / name
    common = ["-DJOULES_WERROR=ON", "-DJOULES_TESTS=unit", "-DCMAKE_BUILD_TYPE=None"]
    command = ["cmake", "-S", SOURCE, "-B", folder, *common, *options]
    said = subprocess.run(command, check=True, stderr=subprocess.PIPE, text=True).stderr
    call("cmake", "--build", folder, "-j", os.cpu_count())
    return folder, said


def check(joules, folder, through=()):
    for name in UNIT_TESTS:
        joules.execute(*through, folder / "tests/unit" / name)
    for recording in RELEASES[-1].glob("*.joules"):
        summary = joules.execute(*through, folder / "joules", "report", "--json", recording).stdout
        assert_as_stored(recording, json.loads(summary))


def test_clang(joules):
    compilers = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"]
    folder, said = build("clang", *compilers, "-DCMAKE_C_FLAGS=-O0", "-DJOULES_PMT=ON")
    assert " is off" not in said
    check(joules, folder)


def foreign_libraries(architecture):
    """They are only unpacked, so that the host need not know the architecture."""

    def fill(tree):
        (tree / "lists/partial").mkdir(parents=True)
        settings = {
            "APT::Architectures": architecture,
            "Dir::State::Lists": tree / "lists",
            "Dir::State::Status": os.devnull,
            "Dir::Cache": tree,
        }
        apt = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
        call(*apt, "update")
        call(*apt, "download", *(f"{name}:{architecture}" for name in LIBRARIES), cwd=tree)
        for archive in tree.glob("*.deb"):
            call("dpkg-deb", "--extract", archive, tree)

    return cached(BUILDS / f"{architecture}-libraries", fill, " ".join(LIBRARIES))


@pytest.mark.parametrize("processor", PROCESSORS)
def test_another_processor_with_only_the_required_libraries(joules, machine, processor):
    architecture, emulated = PROCESSORS[processor]
    triple, root = f"{processor}-linux-gnu", foreign_libraries(architecture)
    folder, said = build(
        processor,
        "-DCMAKE_SYSTEM_NAME=Linux",
        f"-DCMAKE_SYSTEM_PROCESSOR={emulated}",
        f"-DCMAKE_C_COMPILER={triple}-gcc",
        "-DCMAKE_C_FLAGS=-O1",
        "-DJOULES_FORTRAN=OFF",
        f"-DCMAKE_FIND_ROOT_PATH={root};/usr/{triple}",
        *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE", "PACKAGE")),
    )
    libraries = f"LD_LIBRARY_PATH={root}/usr/lib/{triple}"
    through = [f"qemu-{emulated}", "-L", f"/usr/{triple}", "-E", libraries]
    check(joules, folder, through)

    command = [*through, folder / "joules"]
    zone = machine.zone("intel-rapl:0", "package-0")
    use = ["sh", "-c", zone.setter(zone.start_uj + 30_000_000)]
    joules.execute(*command, "run", "--record", "r", "-o", "run.json", *use)
    for summary in joules.load("run.json"), joules.report("r"):
        assert summary["total"]["joules"] == pytest.approx(30)
    [tuned] = json.loads(joules.execute(*command, "tune", "--json", "--device=sim").stderr)["tuned"]
    assert tuned["saving"] > 0.05 and tuned["slowdown"] < 0.055

    for package in "libcurl4-openssl-dev", "libdw-dev", "libinih-dev":
        assert package in said
    for words, status, package in (
        ("run --counters page-faults true", 0, "libpfm4-dev"),
        ("report r -o a.html", 2, "libjs-dygraphs"),
        ("run -o a.html touch ran", 125, "libjs-dygraphs"),
        ("export r -o a.otf2", 1, "libotf2-trace-dev"),
        ("serve", 1, "libmicrohttpd-dev"),
    ):
        assert package in said
        assert package in joules.execute(*command, *words.split(), status=status).stderr
    assert not [*joules.directory.glob("a.*"), *joules.directory.glob("ran")]
