# Each fuzz_NAME.c defines LLVMFuzzerTestOneInput() and, like a Check suite, runs on the simulated kernel.
# They are linked only in the build that tests/fuzz/run makes. Any other build just compiles them.
option(PMUSTATD_FUZZ "Link the fuzzers; CMAKE_C_FLAGS must have -fsanitize=fuzzer-no-link" OFF)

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
