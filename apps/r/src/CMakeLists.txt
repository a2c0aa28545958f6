# The R package's library. R itself gives it the symbols of its API when it is loaded.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(logsum_r MODULE ${sources})
set_target_properties(logsum_r PROPERTIES
  PREFIX ""
  OUTPUT_NAME logsum
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  CXX_VISIBILITY_PRESET hidden)
target_include_directories(logsum_r SYSTEM PRIVATE ${R_INCLUDE})
# Some releases of cpp11 carry an old fmt, which must not hide the engine's.
target_compile_options(logsum_r PRIVATE -idirafter${CPP11_INCLUDE})
target_link_libraries(logsum_r PRIVATE logsum_examples tomlplusplus::tomlplusplus)
target_link_options(logsum_r PRIVATE
  "LINKER:$<IF:$<PLATFORM_ID:Darwin>,-undefined$<COMMA>dynamic_lookup,--exclude-libs$<COMMA>ALL>")
