file(GLOB command_sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(logsum_command ${command_sources})
set_target_properties(logsum_command PROPERTIES OUTPUT_NAME logsum)
target_link_libraries(logsum_command PRIVATE logsum_engine Boost::program_options)
