# A project of a user of the installed library. tests/packages builds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(logsum 0.1 REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE logsum::logsum)
