"""Where the page goes, and when there is none."""

import subprocess

from known_power import counter, write
from support import SOURCE


def test_the_page_goes_to_standard_output_with_the_licence_of_dygraphs(tmp_path, joules):
    write(tmp_path / "r", [counter(0, "cpu0", [100] * 10)], 10)
    page = joules("report", "r", "-f", "html").stdout
    assert page.startswith("<!DOCTYPE html>") and page.endswith("</html>\n")
    assert "@license" in page and "default-src 'none'" in page
    assert "sourceMappingURL" not in page


def test_list_has_no_page(tmp_path, joules):
    for options in ("-f", "html"), ("-o", "list.html"):
        assert "list: it has no html" in joules("list", *options, status=2).stderr
    assert not (tmp_path / "list.html").exists()


def test_a_page_that_cannot_be_written_leaves_the_summary_as_text(joules):
    errors = joules("run", "-f", "html", "-o", "/dev/full", "true", status=125).stderr
    assert "joules: true ran for" in errors and "<html" not in errors


def test_without_dygraphs_the_package_is_named_before_anything_runs(tmp_path, joules):
    build = tmp_path / "build"
    options = ["-DCMAKE_BUILD_TYPE=None", "-DJOULES_FORTRAN=OFF", "-DJOULES_DYGRAPHS_DIR=/nowhere"]
    said = joules.execute("cmake", "-S", SOURCE, "-B", build, *options).stderr
    assert "The HTML report is off: it needs libjs-dygraphs" in said
    command = ["cmake", "--build", build, "-j2", "--target", "joules_cli"]
    subprocess.run(command, check=True, capture_output=True)
    result = joules.execute(build / "joules", "run", "-o", "a.html", "touch", "ran", status=125)
    assert "libjs-dygraphs" in result.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "a.html").exists()
