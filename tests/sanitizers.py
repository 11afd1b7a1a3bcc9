"""Which tests run under a sanitizer, where all of them would take several times as long."""

import os
from fnmatch import fnmatch

from support import BUILD, SANITIZED

# They parse what others wrote, so each case reaches other code.
WITH_ALL_CASES = """
    fuzz/* cli/test_hostile*
    unit/* import/* cli/test_file.py* cli/test_recording.py* hpc/* serial/* serve/*
    injection/test_format.py* redfish/test_redfish_replies.py* jobs/test_shared_files.py*
    control/test_grants.py* control/test_unruly_clients.py* tune/*::test_a_file*
"""
# Their time goes to a browser, to compilers, to scripts, or to more of the same arithmetic. The
# real CUPTI loads its libraries in a way that sanitizers refuse.
WITHOUT_NEW_CODE = """
    html/test_html_page.py* html/test_html_assess.py* nvml/test_gpu_check.py*
    */test_*install.py* pmt/test_pmt_kernel_tuner.py* loads/*::test_an_opencl_load_is_assessed*
    compatibility/test_interface.py* properties/*::test_a_recording_cut*
    attribution/test_live.py::test_functions* attribution/test_regression.py::test_error_and*
    attribution/test_regression.py::test_a_real* attribution/*::test_a_channel_that_follows*
    html/test_html_latency.py* latency/test_latency_kernel.py* html/test_html_tune.py*
    tune/*::test_the_kernel* tune/*::test_each_fallback* tune/*::test_the_real_scheduler*
"""
WITH_THREADS = """
    unit/* soak/* serve/* jobs/test_election.py* counters/* injection/* tracers/*
    cli/test_run.py* cli/test_regions.py* cli/test_recording.py* cli/test_watch.py*
    nvml/test_nvml_troubles.py* nvml/test_nvml_levels.py* amd/test_amd_levels.py*
    intel/test_intel_library.py* redfish/test_redfish_time.py* serial/test_serial_streams.py*
    node/test_ipmi.py* loads/test_live_rig.py* profiler/test_profiler_sampling.py*
    pmt/test_pmt_dump.py* python/test_python_measure.py* python/test_python_decorators.py*
    control/test_crashes.py* control/test_knobs.py* control/*::test_500* control/*::test_random*
    control/*::test_run_reads* jobs/test_merging.py*
    attribution/*::test_more_calls_than_are_held_at_once html/*::test_a_spike_and_a_gap*
    latency/*::test_a_dry_run_on_a_cpu* tune/*::test_stale* tune/*::test_each_gpu*
    tune/*::test_joules_work* tune/*::test_the_command_outlives* tune/*::test_a_gpus_sweep*
"""


def matches(item, patterns):
    name = f"{item.path.parent.name}/{item.path.name}::{item.originalname}"
    return any(fnmatch(name, pattern) for pattern in patterns.split())


def chosen(items):
    if not SANITIZED or os.environ.get("JOULES_ALL_TESTS"):
        return items
    firsts = set({(item.path, item.originalname): item for item in reversed(items)}.values())
    if "JOULES_SANITIZE:STRING=thread\n" in (BUILD / "CMakeCache.txt").read_text():
        return [item for item in items if item in firsts and matches(item, WITH_THREADS)]
    return [
        item
        for item in items
        if (item in firsts or matches(item, WITH_ALL_CASES)) and not matches(item, WITHOUT_NEW_CODE)
    ]
