"""Our declarations against the vendors' headers, and our PTX against NVIDIA's assembler."""

import re
from importlib.metadata import distribution

import pytest
from rigged import survey
from support import PROGRAMS, SOURCE

INTERFACES = {"cuda": "cu", "opencl": "cl"}


@pytest.mark.parametrize("name", INTERFACES)
def test_each_function_is_loaded_under_its_own_name(joules, nvidia, name):
    lines = joules.execute(PROGRAMS / f"loads/loads_{name}_abi").stdout.splitlines()
    source = (SOURCE / f"src/abi/{name}.c").read_text()
    loaded = re.findall(rf'\{{"({INTERFACES[name]}\w+)"', source)
    assert dict(map(str.split, lines)) == dict.fromkeys(loaded, "bound")


@pytest.mark.parametrize("name", INTERFACES)
def test_no_constant_escapes_the_comparison_with_the_real_header(name):
    constant = rf"\b{name.upper()}_\w+"
    declared = re.findall(constant, (SOURCE / f"src/abi/{name}.h").read_text())
    checks = (SOURCE / f"tests/loads/{name}_abi.c").read_text()
    assert set(declared) == set(re.findall(rf"SAME_VALUE\(({constant}),", checks))


def test_the_kernel_that_the_driver_is_given_assembles_from_maxwell_to_blackwell(joules, nvidia):
    nvidia.card(80)
    nvidia.set(cuda_image="churn.ptx")
    survey(joules, "gpu0")
    ptxas = distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    for architecture in 50, 60, 70, 75, 80, 86, 90, 100, 120:
        options = [f"--gpu-name=sm_{architecture}", "--warning-as-error", "--verbose"]
        said = joules.execute(ptxas, *options, "-o", "churn.cubin", "churn.ptx").stderr
        assert f"entry function 'churn' for 'sm_{architecture}'" in said
        # With more, a multiprocessor could not hold its 2048 threads at once.
        assert int(re.search(r"Used (\d+) registers", said)[1]) <= 32
