# What `cmake --install` gives: the command, the library with its headers and CMake package, and the shipped models.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A shared library of the engine's own objects. It keeps its dependencies to itself, so a user needs none of their
# headers. Until 1.0, each minor version may change the API.
add_library(logsum_library SHARED $<TARGET_OBJECTS:logsum_engine> $<TARGET_OBJECTS:logsum_kernels>)
set_target_properties(logsum_library PROPERTIES
  OUTPUT_NAME logsum
  EXPORT_NAME logsum
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(logsum_library INTERFACE cxx_std_20)
target_link_libraries(logsum_library PRIVATE logsum_engine)

install(TARGETS logsum_command)
install(TARGETS logsum_library EXPORT logsum INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY apps/models DESTINATION ${CMAKE_INSTALL_DATADIR}/logsum)

# The public headers are logsum.hpp and all that it includes.
set(pending logsum.hpp)
set(public_headers "")
while(pending)
  list(POP_FRONT pending header)
  list(APPEND public_headers ${header})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES engine/${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/logsum/${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS engine/${header})
  file(STRINGS engine/${header} includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(included IN LISTS includes)
    cmake_path(APPEND folder ${included} OUTPUT_VARIABLE included)
    cmake_path(NORMAL_PATH included)
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/engine/${included})
      message(FATAL_ERROR "engine/${header} is public, so its includes must be relative to it.")
    elseif(NOT included IN_LIST public_headers AND NOT included IN_LIST pending)
      list(APPEND pending ${included})
    endif()
  endforeach()
endwhile()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/logsum)
install(EXPORT logsum NAMESPACE logsum:: FILE logsumConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(logsumConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/logsumConfigVersion.cmake DESTINATION ${package_folder})
