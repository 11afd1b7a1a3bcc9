add_executable(hot_and_cold hot_and_cold.c)
target_include_directories(hot_and_cold PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hot_and_cold PRIVATE joules::joules Threads::Threads)
# A sanitizer's own functions would take the samples.
target_compile_options(hot_and_cold PRIVATE -fno-sanitize=all)
