cmake_minimum_required(VERSION 3.18)
project(lanewise VERSION 0.1.0 LANGUAGES C)

option(BUILD_TESTING "Build the tests, which need cmocka, MPFR and MPC" ON)
option(LANEWISE_WERROR "Treat warnings as errors" OFF)
set(LANEWISE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
find_package(Threads REQUIRED)

# The floating-point flags are part of the same-bits promise, so they come after the user's.
add_compile_options(-Wall -Wextra -fno-fast-math -ffp-contract=off -fno-math-errno
                    $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(CMAKE_C_FLAGS MATCHES "-Ofast|-ffast-math|-funsafe-math")
  message(FATAL_ERROR "Remove the fast-math flags from CFLAGS: linking with them makes the "
                      "library turn on flush-to-zero in every program that loads it.")
endif()
if(LANEWISE_SANITIZE)
  add_compile_options(-fsanitize=${LANEWISE_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${LANEWISE_SANITIZE})
endif()

include(cmake/generate.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

add_subdirectory(examples EXCLUDE_FROM_ALL)
add_subdirectory(bench EXCLUDE_FROM_ALL)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
