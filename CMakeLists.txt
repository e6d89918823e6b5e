cmake_minimum_required(VERSION 3.25)
project(starctl VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(tools/cmake/toolchain.cmake)
include(tools/cmake/layers.cmake)
include(tools/cmake/embed.cmake)

# The package builds it this way, with another compiler.
if(STARCTL_AGENT_ONLY)
  add_subdirectory(agent)
  return()
endif()

include(tools/cmake/dependencies.cmake)

foreach(directory core agent inventory evidence devices checks diagnose reports isolate probes configure playbooks cli)
  add_subdirectory(${directory})
endforeach()
add_subdirectory(tests/lab lab)
add_subdirectory(tests/bench bench)
include(tools/cmake/package.cmake)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
