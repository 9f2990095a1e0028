# Each fuzz_NAME.c defines LLVMFuzzerTestOneInput() and, like a Check suite, runs on the simulated kernel.
# They are linked only in the build that tests/fuzz/run makes. Any other build just compiles them.
option(PMUSTATD_FUZZ "Link the fuzzers; CMAKE_C_FLAGS must have -fsanitize=fuzzer-no-link" OFF)

if(PMUSTATD_FUZZ)
  # They search every name for each unknown one. Tracing that guides nothing, and takes nearly all the time.
  set_source_files_properties(../../daemon/base/suggest.c ../../daemon/event/name_table.c
    TARGET_DIRECTORY pmustatd_core PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()

file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzzers)
  get_filename_component(fuzzer ${source} NAME_WE)
  if(PMUSTATD_FUZZ)
    add_executable(${fuzzer} ${source})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT ${source})
  endif()
  target_compile_definitions(${fuzzer} PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${fuzzer} PRIVATE pmustatd_sim)
endforeach()
