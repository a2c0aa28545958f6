find_package(benchmark REQUIRED)
add_executable(logsum_benchmark main.cpp)
target_link_libraries(logsum_benchmark PRIVATE logsum_examples benchmark::benchmark)
