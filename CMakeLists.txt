cmake_minimum_required(VERSION 3.22)
project(pmustatd VERSION 0.1.0 LANGUAGES C)

option(PMUSTATD_TESTS "Build the tests, which need Check" OFF)
option(PMUSTATD_WERROR "Treat warnings as errors" OFF)
option(PMUSTATD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions stay on: stopping is better than serving a wrong number.
add_compile_options(-Wall -Wextra -Wconversion -UNDEBUG)
add_compile_definitions(_GNU_SOURCE)
if(PMUSTATD_WERROR)
  add_compile_options(-Werror)
endif()
if(PMUSTATD_SANITIZE)
  add_compile_definitions(PMUSTATD_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
  libmicrohttpd yaml-0.1 libsystemd jansson libdeflate libcrypt gnutls libcap libseccomp)

# Everything but main.c and the real side of the kernel seam, for which tests have a simulated side.
file(GLOB core_sources CONFIGURE_DEPENDS daemon/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/daemon/host/kernel[^/]*\\.c$")
add_library(pmustatd_core STATIC ${core_sources})
target_include_directories(pmustatd_core PUBLIC include)
target_link_libraries(pmustatd_core PUBLIC PkgConfig::LIBS unistring m)

file(GLOB kernel_sources CONFIGURE_DEPENDS daemon/host/kernel*.c)
add_library(pmustatd_kernel OBJECT ${kernel_sources})
target_link_libraries(pmustatd_kernel PUBLIC pmustatd_core)

add_executable(pmustatd daemon/main.c)
target_link_libraries(pmustatd PRIVATE pmustatd_kernel)

file(GLOB build_parts CONFIGURE_DEPENDS cmake/*.cmake)
list(PREPEND build_parts ${PROJECT_SOURCE_DIR}/cmake/version.cmake) # the packages need it
list(REMOVE_DUPLICATES build_parts)
foreach(part IN LISTS build_parts)
  include(${part})
endforeach()

if(PMUSTATD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
