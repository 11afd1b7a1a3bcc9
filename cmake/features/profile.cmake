file(GLOB profiler_sources CONFIGURE_DEPENDS src/profiler/*.c)
joules_module(profiler FEATURE "run --profile" PACKAGES "libdw (libdw-dev or elfutils-devel)"
              HEADER elfutils/libdw.h LIBRARY dw SOURCES ${profiler_sources})
if(TARGET joules_profiler)
  # It is a part of elfutils too, so it lies beside libdw.
  cmake_path(GET JOULES_PROFILER_LIBRARY PARENT_PATH elfutils_directory)
  find_library(JOULES_ELF_LIBRARY elf HINTS ${elfutils_directory} REQUIRED)
  target_link_libraries(joules_profiler PRIVATE ${JOULES_ELF_LIBRARY})
endif()
