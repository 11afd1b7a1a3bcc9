# A reading passes through many files on its way to a summary, so the command is a quarter faster
# when it is optimised as a whole. Objects that others share hold plain code too, for those.
if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR NOT CMAKE_BUILD_TYPE MATCHES Rel OR JOULES_SANITIZE
   OR CMAKE_INTERPROCEDURAL_OPTIMIZATION OR CMAKE_C_FLAGS MATCHES -flto)
  return()
endif()
foreach(target joules_core joules_report joules_cells)
  target_compile_options(${target} PRIVATE -flto -ffat-lto-objects)
endforeach()
# The fuzzers' replays use these.
target_compile_options(joules_commands PRIVATE -flto $<$<BOOL:${JOULES_TESTS}>:-ffat-lto-objects>)
set(is_command $<STREQUAL:$<TARGET_PROPERTY:NAME>,joules_cli>)
target_link_options(joules_core INTERFACE $<IF:${is_command},-flto=auto,-fno-lto>)
