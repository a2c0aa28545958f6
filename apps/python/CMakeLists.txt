find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(logsum_python NO_EXTRAS ${sources})
compile_by_folder(logsum_python)
set_target_properties(logsum_python PROPERTIES OUTPUT_NAME _engine)
target_link_libraries(logsum_python PRIVATE logsum_examples logsum_module)
install(TARGETS logsum_python DESTINATION logsum COMPONENT python EXCLUDE_FROM_ALL)
