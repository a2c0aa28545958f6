file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(logsum_engine STATIC ${sources})
compile_by_folder(logsum_engine)
target_compile_definitions(logsum_engine PUBLIC EIGEN_DONT_PARALLELIZE PRIVATE LOGSUM_VERSION="${PROJECT_VERSION}")
set_source_files_properties(table/read_omx.cpp table/write_omx.cpp PROPERTIES
  COMPILE_DEFINITIONS LOGSUM_HDF5_LIBRARY="${HDF5_FILE}")
target_include_directories(logsum_engine SYSTEM PRIVATE ${HDF5_HEADERS})
target_link_libraries(logsum_engine
  PUBLIC logsum_kernels Eigen3::Eigen fmt::fmt Boost::headers nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus FastFloat::fast_float Iconv::Iconv ${ISAL_LIBRARY} ${CMAKE_DL_LIBS})
