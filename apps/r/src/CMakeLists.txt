# The R package's library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(logsum_r MODULE ${sources})
set_target_properties(logsum_r PROPERTIES
  PREFIX ""
  SUFFIX .so
  OUTPUT_NAME logsum
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  CXX_VISIBILITY_PRESET hidden)
target_include_directories(logsum_r SYSTEM PRIVATE ${R_INCLUDE})
# Some releases of cpp11 carry an old fmt, which must not hide the engine's.
target_compile_options(logsum_r PRIVATE -idirafter${CPP11_INCLUDE})
target_link_libraries(logsum_r PRIVATE logsum_examples logsum_module tomlplusplus::tomlplusplus)
