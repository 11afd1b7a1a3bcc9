add_executable(tracer_loader loader.c)
target_link_libraries(tracer_loader PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(tracer_loader joules_plugin joulesvt)
