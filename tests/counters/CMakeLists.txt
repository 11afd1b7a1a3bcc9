add_executable(touch_pages touch_pages.c)
target_link_libraries(touch_pages PRIVATE Threads::Threads)

add_library(perf_standin MODULE perf_standin.c)
target_link_libraries(perf_standin PRIVATE ${CMAKE_DL_LIBS})

# A sanitizer would add page faults of its own, and cannot be preloaded into a shell.
foreach(target touch_pages perf_standin)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
