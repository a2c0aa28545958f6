file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(logsum_kernels OBJECT ${sources})
target_include_directories(logsum_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(logsum_kernels PUBLIC TBB::tbb PRIVATE hwy::hwy hwy::hwy_contrib)
# The kernels use operators on vectors, which sets of unknown width (SVE, RVV) lack; Arm runs the NEON version.
target_compile_definitions(logsum_kernels
  PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
