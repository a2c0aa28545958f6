# Needs clang, and a build with LOGSUM_SANITIZE=address,undefined,fuzzer-no-link.
foreach(name expression table)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE logsum_engine)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
