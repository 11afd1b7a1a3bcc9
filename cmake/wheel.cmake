# What a wheel holds beyond an ordinary installation. Its settings are in pyproject.toml.
set(JOULES_BUNDLE "" CACHE PATH "A prefix whose lib/*.so.* and licenses/ go into the wheel")

# A wheel holds each symbolic link as a copy.
set_target_properties(joules PROPERTIES VERSION 0)

# pip hides the output of a build that succeeds, so the message is also put where the command
# would have been.
if(NOT TARGET joules_cli)
  message(WARNING "The joules command is left out: it needs Jansson (libjansson-dev or "
                  "jansson-devel). The Python module and the C library are complete.")
  install(PROGRAMS cmake/joules-left-out TYPE BIN RENAME joules)
endif()

if(JOULES_BUNDLE)
  install(DIRECTORY ${JOULES_BUNDLE}/lib/ DESTINATION lib/joules FILES_MATCHING PATTERN "*.so.*")
  install(DIRECTORY ${JOULES_BUNDLE}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
  set_target_properties(joules_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib/joules
                                              INSTALL_RPATH_USE_LINK_PATH OFF)
  get_property(modules GLOBAL PROPERTY JOULES_MODULES)
  set_property(TARGET ${modules} PROPERTY INSTALL_RPATH $ORIGIN/../joules)
  set_property(TARGET ${modules} PROPERTY INSTALL_RPATH_USE_LINK_PATH OFF)
endif()

# The extension looks for plug-ins beside itself, and cannot tell where the prefix is.
if(TARGET joules_redfish)
  install(TARGETS joules_redfish LIBRARY DESTINATION ${SKBUILD_PLATLIB_DIR}/joules/joules-sensors)
endif()
