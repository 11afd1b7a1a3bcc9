# joules_module(NAME FEATURE text PACKAGES text HEADER file LIBRARY names... SOURCES files...)
#
# A feature of the command that needs a library of its own. The command loads it when it is used,
# so that `joules run` links only libc and Jansson. Without the library, the feature is off.
function(joules_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "FEATURE;PACKAGES;HEADER" "LIBRARY;SOURCES")
  string(TOUPPER ${name} upper)
  find_path(JOULES_${upper}_INCLUDE_DIR ${module_HEADER})
  find_library(JOULES_${upper}_LIBRARY NAMES ${module_LIBRARY} NAMES_PER_DIR)
  if(NOT JOULES_${upper}_INCLUDE_DIR OR NOT JOULES_${upper}_LIBRARY)
    message(NOTICE "${module_FEATURE} is off: it needs ${module_PACKAGES}.")
    return()
  endif()
  set(target joules_${name})
  add_library(${target} MODULE ${module_SOURCES})
  target_include_directories(${target} SYSTEM PRIVATE ${JOULES_${upper}_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE joules_core joules_report ${JOULES_${upper}_LIBRARY})
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:--as-needed
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/module.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/joules-modules)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/joules-modules)
  set_property(GLOBAL APPEND PROPERTY JOULES_MODULES ${target})
endfunction()
