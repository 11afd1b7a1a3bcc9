add_library(tracer_core OBJECT curve.c offer.c ticks.c tracer.c ${PROJECT_SOURCE_DIR}/src/report/step.c)
target_link_libraries(tracer_core PUBLIC joules_core)
target_compile_options(tracer_core PRIVATE -fvisibility=hidden)

function(joules_tracer_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE tracer_core joules_core)
  set(linker_map ${CMAKE_CURRENT_SOURCE_DIR}/tracers.map)
  # It is never unloaded, because a read that hangs may outlive its meter.
  target_link_options(${name} PRIVATE LINKER:--version-script=${linker_map} LINKER:-z,nodelete
                                      LINKER:--gc-sections LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                           LINK_DEPENDS ${linker_map})
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

joules_tracer_plugin(joules_plugin scorep.c)
# VampirTrace takes a library's name to end at the first underscore.
joules_tracer_plugin(joulesvt vampirtrace.c)
