joules_module(counters FEATURE "run --counters" PACKAGES "libpfm4 (libpfm4-dev or libpfm-devel)"
              HEADER perfmon/pfmlib_perf_event.h LIBRARY pfm SOURCES src/sensor/pfm/names.c)
