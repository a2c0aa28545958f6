# Flags for all of the project's targets. No -march=native and no -ffast-math: the kernels choose their instruction set
# at run time, and NaN carries meaning.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(LOGSUM_WERROR "Treat compiler warnings as errors" OFF)
option(LOGSUM_BY_FOLDER "Compile each folder as one file, which halves a whole build but slows a small change" ON)
set(LOGSUM_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Werror=switch -Wno-missing-field-initializers -fno-semantic-interposition)
if(LOGSUM_WERROR)
  add_compile_options(-Werror)
endif()
if(LOGSUM_SANITIZE)
  add_compile_options(-fsanitize=${LOGSUM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${LOGSUM_SANITIZE})
endif()

# For a module that Python or R loads. It takes their symbols from the running program, and shows them none of the engine's.
add_library(logsum_module INTERFACE)
if(APPLE)
  target_link_options(logsum_module INTERFACE LINKER:-undefined,dynamic_lookup)
else()
  target_link_options(logsum_module INTERFACE LINKER:--exclude-libs,ALL)
endif()

# Most of a file's time goes to the libraries' headers and templates, which the files of a folder share.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LOGSUM_BY_FOLDER} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
