# Every library comes from the system's packages or from conda-forge; cmake/bootstrap installs them.
find_package(TBB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)  # Asking for 3.4 would turn later major versions away.
  message(FATAL_ERROR "logsum needs Eigen 3.4 or later, not ${Eigen3_VERSION}.")
endif()
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)

# These have no CMake package. They are looked for first beside the others, so that conda's do not mix with the system's.
cmake_path(SET libraries_prefix NORMALIZE ${TBB_DIR}/../../..)
list(APPEND CMAKE_PREFIX_PATH ${libraries_prefix})
find_package(Iconv REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)

# HDF5 is not linked, but loaded by its versioned name when a run first meets an OMX file.
find_path(HDF5_HEADERS hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 NAMES_PER_DIR REQUIRED)
file(REAL_PATH ${HDF5_LIBRARY} HDF5_FILE)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" HDF5_FILE ${HDF5_FILE})
