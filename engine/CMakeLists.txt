file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(logsum_engine STATIC ${sources})
target_compile_definitions(logsum_engine PUBLIC EIGEN_DONT_PARALLELIZE PRIVATE LOGSUM_VERSION="${PROJECT_VERSION}")
target_link_libraries(logsum_engine
  PUBLIC logsum_kernels Eigen3::Eigen fmt::fmt Boost::headers nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus FastFloat::fast_float ${ISAL_LIBRARY})
