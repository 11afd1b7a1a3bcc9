# Brings the staged files into the form that Debian expects.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
execute_process(COMMAND gzip -9 --no-name --recursive ${usr}/share/man COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${usr}/share/doc/joules/LICENSE ${usr}/share/doc/joules/copyright)
# The command holds a copy of dygraphs.
set(dygraphs_copyright /usr/share/doc/libjs-dygraphs/copyright)
if(EXISTS ${dygraphs_copyright})
  file(READ ${dygraphs_copyright} text)
  file(APPEND ${usr}/share/doc/joules/copyright "\n\nOf dygraphs, in /usr/bin/joules:\n\n${text}")
endif()
# Folders would otherwise have the builder's umask.
execute_process(COMMAND chmod -R u=rwX,go=rX ${usr} COMMAND_ERROR_IS_FATAL ANY)
