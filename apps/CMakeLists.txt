# The London example is the shipped model of the real data, compiled in.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/london.toml)
file(READ models/london.toml london_model)
file(CONFIGURE OUTPUT london.toml.inc CONTENT "R\"toml(@london_model@)toml\"\n" @ONLY)

file(GLOB example_sources CONFIGURE_DEPENDS examples/*.cpp)
add_library(logsum_examples STATIC ${example_sources})
compile_by_folder(logsum_examples)
target_include_directories(logsum_examples PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(logsum_examples PUBLIC logsum_engine)

file(GLOB command_sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(logsum_command ${command_sources})
compile_by_folder(logsum_command)
set_target_properties(logsum_command PROPERTIES OUTPUT_NAME logsum)
target_link_libraries(logsum_command PRIVATE logsum_examples Boost::program_options)

if(LOGSUM_PYTHON)
  add_subdirectory(python)
endif()

# The R package's Makefile gives the folder of its binding.
if(LOGSUM_R_BINDING)
  add_subdirectory(${LOGSUM_R_BINDING} r)
endif()
