cmake_minimum_required(VERSION 3.22)
project(logsum VERSION 0.1.0 DESCRIPTION "Fast estimation of discrete choice models" LANGUAGES CXX)

option(LOGSUM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOGSUM_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LOGSUM_PYTHON "Build the Python extension, as pip does" OFF)

include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(apps)
include(cmake/install.cmake)
