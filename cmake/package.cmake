# `cmake --build build --target package` makes the .deb, or the RPM where there is no dpkg. `cpack -G RPM` always does.
find_program(PMUSTATD_DPKG dpkg)
if(PMUSTATD_DPKG)
  set(CPACK_GENERATOR DEB)
else()
  set(CPACK_GENERATOR RPM)
endif()
set(CPACK_PACKAGE_VERSION ${PMUSTATD_VERSION})
set(CPACK_PACKAGE_CONTACT "pmustatd maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CPU performance counter exporter for Prometheus")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A daemon that multiplexes the hardware performance counters of each CPU,
and serves FLOPS, instructions per cycle and the top-down breakdown of
pipeline slots as Prometheus metrics.")
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS prometheus)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# Staging through DESTDIR lets the unit see its final prefix.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/contrib/debian/stage.cmake)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/contrib/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_RELEASE_DIST ON)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_DEBIAN_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_GROUP "Applications/System")
set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
set(CPACK_PACKAGE_RELOCATABLE OFF)
file(STRINGS ${PROJECT_SOURCE_DIR}/contrib/debian/conffiles CPACK_RPM_USER_FILELIST)
list(TRANSFORM CPACK_RPM_USER_FILELIST PREPEND "%config(noreplace) ")
# rpm refuses a directory that another package owns with another mode.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /etc/default /usr/lib/systemd /usr/lib/systemd/system
  /usr/share/bash-completion /usr/share/bash-completion/completions /usr/share/man /usr/share/man/man5
  /usr/share/man/man8)
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/contrib/rpm/post)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/contrib/rpm/preun)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${PROJECT_SOURCE_DIR}/contrib/rpm/postun)

include(CPack)
