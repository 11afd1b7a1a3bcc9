import pytest
from nvml.scripted import Driver


@pytest.fixture
def nvidia(joules, tmp_path):
    """Stand-ins for NVML and CUDA, without cards."""
    driver = Driver(tmp_path)
    joules.environment |= driver.environment()
    yield driver
    assert "uninitialised" not in driver.log.read_text(), "NVML was called without a session"


@pytest.fixture(autouse=True)
def no_opencl(joules, tmp_path):
    """Whatever drivers the machine has, the loader finds none."""
    (tmp_path / "no-vendors").mkdir()
    joules.environment["OCL_ICD_VENDORS"] = str(tmp_path / "no-vendors")


@pytest.fixture
def pocl(joules, no_opencl, tmp_path_factory):
    """PoCL, which runs OpenCL on the CPU. It and its compiler are not built for sanitizers."""
    joules.environment |= {
        "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd",
        "POCL_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "pocl"),
        "POCL_MAX_PTHREAD_COUNT": "1",
        "POCL_CPU_MAX_CU_COUNT": "1",
        "ASAN_OPTIONS": "detect_leaks=0",
        "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
    }


@pytest.fixture
def zone(machine):
    """A RAPL package that draws 40 W whatever happens."""
    return machine.zone("intel-rapl:0", "package-0", watts=40)
