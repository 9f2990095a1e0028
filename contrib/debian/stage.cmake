# Run by cpack on the staged tree: what the packages have beyond `cmake --install`.
set(root "${CPACK_TEMPORARY_DIRECTORY}")

file(COPY "${root}/usr/share/pmustatd/pmustatd.yaml" DESTINATION "${root}/etc/pmustatd")
configure_file("${CMAKE_CURRENT_LIST_DIR}/default" "${root}/etc/default/pmustatd" COPYONLY NO_SOURCE_PERMISSIONS)

file(GLOB pages "${root}/usr/share/man/*/*")
execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
# Whatever the builder's umask, the dynamic user must be able to read its files.
execute_process(COMMAND chmod -R u=rwX,go=rX "${root}" COMMAND_ERROR_IS_FATAL ANY)
