# Sets PMUSTATD_VERSION. A commit tagged vX.Y.Z is X.Y.Z. Any other is LAST+gitTIME.HASH, which dpkg and rpm sort
# after the last release and by the time of the commit. Unlike a count of commits, that is the same in a shallow
# clone and in a tarball. LAST is the nearest tag, or without one the project's VERSION.

# `git archive` fills this in; see .gitattributes.
set(commit "$Format:%H %ct %(describe:tags=true,match=v[0-9]*)$")

function(ask_git result)
  execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} ${ARGN}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# A repository further up is some other project's.
if(commit MATCHES "^\\$" AND EXISTS ${PROJECT_SOURCE_DIR}/.git)
  ask_git(commit log -1 --no-show-signature "--format=%H %ct")
  ask_git(description describe --tags "--match=v[0-9]*")
  string(APPEND commit " ${description}")
  foreach(name HEAD logs/HEAD refs/tags)
    ask_git(path rev-parse --path-format=absolute --git-path ${name})
    if(EXISTS "${path}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    endif()
  endforeach()
endif()

if(commit MATCHES " v([0-9.]+)$")
  set(PMUSTATD_VERSION ${CMAKE_MATCH_1})
elseif(commit MATCHES "^([0-9a-f]+) ([0-9]+) (v([0-9.]+)-)?")
  set(release "${CMAKE_MATCH_4}")
  if(NOT release)
    set(release ${PROJECT_VERSION})
  endif()
  string(SUBSTRING ${CMAKE_MATCH_1} 0 7 hash)
  # The only way to have CMake format a given time.
  set(outer_epoch "$ENV{SOURCE_DATE_EPOCH}")
  set(ENV{SOURCE_DATE_EPOCH} ${CMAKE_MATCH_2})
  string(TIMESTAMP time "%Y%m%d%H%M%S" UTC)
  set(ENV{SOURCE_DATE_EPOCH} "${outer_epoch}")
  set(PMUSTATD_VERSION ${release}+git${time}.${hash})
else()
  set(PMUSTATD_VERSION ${PROJECT_VERSION}+unknown)
  message(WARNING "The version is ${PMUSTATD_VERSION}. For a real one, build in a clone that git lets this user "
                  "read, or from the output of `git archive`.")
endif()
message(STATUS "Version: ${PMUSTATD_VERSION}")

# Only for the files that use it, so that a commit does not rebuild the rest.
file(GLOB_RECURSE sources ${PROJECT_SOURCE_DIR}/daemon/*.c)
foreach(source IN LISTS sources)
  file(STRINGS ${source} uses REGEX PMUSTATD_VERSION LIMIT_COUNT 1)
  if(uses)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS PMUSTATD_VERSION="${PMUSTATD_VERSION}")
  endif()
endforeach()
