find_package(doctest REQUIRED)
find_package(Python3 3.10 COMPONENTS Interpreter REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp kernels/*.cpp engine/*/*.cpp)
add_executable(logsum_tests ${test_sources})
compile_by_folder(logsum_tests)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It configures doctest.
target_link_libraries(logsum_tests PRIVATE logsum_examples doctest::doctest)
# The tests spend their time in the engine, so optimising them would only slow the build.
target_compile_options(logsum_tests PRIVATE -O0)

foreach(source IN LISTS test_sources)
  file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  if(name MATCHES "^(.*)_test\\.cpp$")
    # A compiler cache may have made the file's path relative. Matching no test at all must not count as a pass.
    add_test(NAME ${CMAKE_MATCH_1} COMMAND logsum_tests --source-file=*tests/${name})
    set_tests_properties(${CMAKE_MATCH_1} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endif()
endforeach()

# These drive the command as a user would. Those that need ../shared exit with 77 without it.
file(GLOB command_tests CONFIGURE_DEPENDS command/*_test.py)
foreach(script IN LISTS command_tests)
  cmake_path(GET script STEM name)
  string(REGEX REPLACE "_test$" "" name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT LOGSUM=$<TARGET_FILE:logsum_command>)
endforeach()

add_subdirectory(fuzz)
