pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# Tests also reach the headers that are private to a folder, as "serve/number.h".
include_directories(${PROJECT_SOURCE_DIR}/daemon)

# Each unit/test_NAME.c is a program that defines add_tests(). All of them run on the simulated kernel.
file(GLOB support_sources CONFIGURE_DEPENDS unit/support/*.c)
file(GLOB sim_sources CONFIGURE_DEPENDS sim/*.c)
add_library(pmustatd_sim OBJECT ${sim_sources})
target_include_directories(pmustatd_sim PUBLIC .)
target_link_libraries(pmustatd_sim PUBLIC pmustatd_core)

add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC pmustatd_core PkgConfig::CHECK)
# For unit/support/allocations.c.
target_link_options(test_support PUBLIC
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--undefined=allocations_made)

file(GLOB suites CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS suites)
  get_filename_component(suite ${source} NAME_WE)
  add_executable(${suite} ${source})
  target_link_libraries(${suite} PRIVATE pmustatd_sim test_support)
  add_test(NAME ${suite} COMMAND ${suite})
endforeach()

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  get_filename_component(directory ${part} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
