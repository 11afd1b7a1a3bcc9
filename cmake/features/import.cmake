# Other tools' logs, and files of phases.
file(GLOB import_sources CONFIGURE_DEPENDS src/formats/import/*.c)
target_sources(joules_cli PRIVATE ${import_sources})
