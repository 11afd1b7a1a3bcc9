file(GLOB header_directories
     ${PROJECT_SOURCE_DIR}/build/venv/lib/python*/site-packages/nvidia/*/include)
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${header_directories} NO_DEFAULT_PATH NO_CACHE
          REQUIRED)

# It only has to compile.
add_library(injection_abi OBJECT cupti_abi.c nvtx_abi.c)
target_include_directories(injection_abi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(injection_abi SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
target_link_libraries(injection_abi PRIVATE standin_current_cupti)

add_executable(nvtx_actor nvtx_actor.c)
target_link_libraries(nvtx_actor PRIVATE joules::joules ${system_libraries})
add_library(nvtx_plugin MODULE nvtx_plugin.c)
foreach(target nvtx_actor nvtx_plugin)
  target_include_directories(${target} SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endforeach()

# LLVM keeps it among clang's own headers, which must not hide those of another compiler.
file(GLOB clang_directories /usr/lib/llvm-*/lib/clang/*/include)
find_file(OMP_TOOLS_HEADER omp-tools.h HINTS ${clang_directories} REQUIRED)
file(CREATE_LINK ${OMP_TOOLS_HEADER} ${CMAKE_CURRENT_BINARY_DIR}/omp-tools.h SYMBOLIC)
target_sources(injection_abi PRIVATE openmp_abi.c)
target_include_directories(injection_abi SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
