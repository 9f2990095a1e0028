# The BPF programs, each compiled by clang whatever compiles the rest, and embedded in its loader.
pkg_check_modules(LIBBPF QUIET IMPORTED_TARGET libbpf>=1.0)
find_program(PMUSTATD_BPF_CLANG NAMES clang DOC "The clang that compiles the BPF programs")

set(bpf_found OFF)
if(LIBBPF_FOUND AND PMUSTATD_BPF_CLANG AND NOT CMAKE_CROSSCOMPILING)
  set(bpf_found ON)
endif()
option(PMUSTATD_BPF "Count per cgroup and notice profilers, which need libbpf and clang" ${bpf_found})
message(STATUS "Cgroups and profilers (PMUSTATD_BPF): ${PMUSTATD_BPF}")

# Of kernel_NAME_bpf.c and kernel_NAME_no_bpf.c, one is left out.
set(bpf_programs cgroup profilers)
set(bpf_unused_side bpf)
if(PMUSTATD_BPF)
  set(bpf_unused_side no_bpf)
endif()
foreach(name IN LISTS bpf_programs)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/daemon/host/kernel_${name}_${bpf_unused_side}.c
    PROPERTIES HEADER_FILE_ONLY ON)
endforeach()
if(NOT PMUSTATD_BPF)
  return()
endif()
if(NOT LIBBPF_FOUND OR NOT PMUSTATD_BPF_CLANG)
  message(FATAL_ERROR "PMUSTATD_BPF needs clang and libbpf 1.0 or later; on Debian, install clang and libbpf-dev")
endif()

set(bpf_target bpfel)
if(CMAKE_C_BYTE_ORDER STREQUAL BIG_ENDIAN)
  set(bpf_target bpfeb)
endif()
# For its BPF target clang does not know where the system keeps <asm/types.h>.
set(bpf_includes ${LIBBPF_INCLUDE_DIRS} ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM bpf_includes PREPEND -idirafter)

foreach(name IN LISTS bpf_programs)
  set(bpf_source ${PROJECT_SOURCE_DIR}/daemon/host/bpf/${name}.bpf.c)
  set(bpf_object ${PROJECT_BINARY_DIR}/${name}.bpf.o)
  add_custom_command(OUTPUT ${bpf_object}
    COMMAND ${PMUSTATD_BPF_CLANG} -target ${bpf_target} -mcpu=v2 -O2 -g -Wall -Wextra -Wconversion
            $<$<BOOL:${PMUSTATD_WERROR}>:-Werror> -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.
            -fdebug-compilation-dir=. -I${PROJECT_SOURCE_DIR}/include ${bpf_includes}
            -MD -MF ${bpf_object}.d -c ${bpf_source} -o ${bpf_object}
    DEPENDS ${bpf_source}
    DEPFILE ${bpf_object}.d
    COMMAND_EXPAND_LISTS VERBATIM)

  string(TOUPPER ${name} bpf_macro)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/daemon/host/kernel_${name}_bpf.c PROPERTIES
    OBJECT_DEPENDS ${bpf_object}
    COMPILE_DEFINITIONS ${bpf_macro}_OBJECT_PATH="${bpf_object}")
endforeach()
target_link_libraries(pmustatd_kernel PUBLIC PkgConfig::LIBBPF)
