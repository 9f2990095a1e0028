# `cmake --install`. It writes only below the prefix; /etc belongs to the operator and to the packages.
include(GNUInstallDirs)

install(TARGETS pmustatd)
install(FILES docs/man/pmustatd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES docs/man/pmustatd.yaml.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES contrib/completion/pmustatd.bash RENAME pmustatd
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES conf/pmustatd.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/pmustatd)
install(DIRECTORY conf/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/pmustatd)
install(DIRECTORY contrib/prometheus contrib/grafana DESTINATION ${CMAKE_INSTALL_DATADIR}/pmustatd
  PATTERN tests EXCLUDE PATTERN generator EXCLUDE)
install(PROGRAMS contrib/slurm/prolog contrib/slurm/epilog DESTINATION ${CMAKE_INSTALL_DATADIR}/pmustatd/slurm)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs/images DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(FILES systemd/pmustatd.socket DESTINATION lib/systemd/system)

# A link out of docs/ leads to the installed file, or becomes the file's path in the source.
file(RELATIVE_PATH data_from_docs /${CMAKE_INSTALL_DOCDIR}/docs /${CMAKE_INSTALL_DATADIR}/pmustatd)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} docs/*.md)
foreach(page ${pages})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(REGEX REPLACE "\\]\\(\\.\\./(conf|contrib)/(examples|pmustatd\\.yaml|prometheus|grafana)"
    "](${data_from_docs}/\\2" text "${text}")
  string(REGEX REPLACE "\\[([^]]*)\\]\\(\\.\\./((conf|contrib|daemon|include|systemd|tests)/[^)]*)\\)"
    "\\1 (`\\2` in the source)" text "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/${page} "${text}")
  install(FILES ${PROJECT_BINARY_DIR}/${page} DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
endforeach()

# The unit names the binary's path, which is not known until `--prefix` or cpack has chosen it.
install(CODE "set(source [[${PROJECT_SOURCE_DIR}]])
  set(build [[${PROJECT_BINARY_DIR}]])
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])")
install(CODE [[
  get_filename_component(bindir "${bindir}" ABSOLUTE BASE_DIR "${CMAKE_INSTALL_PREFIX}/")
  get_filename_component(bindir "${bindir}" ABSOLUTE)
  set(binary "${bindir}/pmustatd")
  if(binary MATCHES " ")
    set(binary "\"${binary}\"")
  endif()
  file(READ "${source}/systemd/pmustatd.service" unit)
  string(REPLACE "/usr/bin/pmustatd" "${binary}" unit "${unit}")
  file(WRITE "${build}/pmustatd.service" "${unit}")
  file(INSTALL "${build}/pmustatd.service" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/systemd/system")
  file(REMOVE "${build}/pmustatd.service")
]])
