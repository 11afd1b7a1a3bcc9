file(GLOB device_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/device/*.c)
file(GLOB live_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/assess/live*.c)

add_executable(loads_rig rig.c ${device_sources} ${live_sources}
               ${PROJECT_SOURCE_DIR}/src/assess/survey.c)
target_include_directories(loads_rig SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(loads_rig PRIVATE joules_core m ${JANSSON_LIBRARY})
