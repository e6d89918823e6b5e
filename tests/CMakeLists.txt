find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising the tests would take longer than running them.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
starctl_batch(test_support)
starctl_expose(test_support PUBLIC tests)
target_link_libraries(test_support PUBLIC starctl_cli starlab_server locate_scenarios GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
target_link_libraries(test_support PRIVATE PkgConfig::libzip)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")

file(GLOB_RECURSE unit CONFIGURE_DEPENDS *.cpp)
list(FILTER unit EXCLUDE REGEX "/tests/(support|declarations|fuzz|lab|bench)/")
set(end_to_end ${unit})
list(FILTER unit EXCLUDE REGEX "/end_to_end/")
list(FILTER end_to_end INCLUDE REGEX "/end_to_end/")

# These compare speeds, and so have the machine to themselves.
set(alone Loaded*)
# Its guest is emulated, and needs over a quarter of an hour on busy cores. So it starts first.
set(longest FabricHostManagers*)
foreach(kind unit end_to_end)
  add_executable(${kind}_tests ${${kind}})
  starctl_batch(${kind}_tests)
  target_link_libraries(${kind}_tests PRIVATE test_support)
  gtest_discover_tests(${kind}_tests TEST_PREFIX ${kind}. TEST_FILTER -${alone}:${longest} DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60)
endforeach()
gtest_discover_tests(end_to_end_tests TEST_PREFIX end_to_end. TEST_FILTER ${alone} DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES RUN_SERIAL TRUE)
gtest_discover_tests(end_to_end_tests TEST_PREFIX end_to_end. TEST_FILTER ${longest} DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES COST 1000 TIMEOUT 3000)
starctl_expose(end_to_end_tests PRIVATE agent/gpu/kernels)
add_dependencies(end_to_end_tests starctl starlab stand_in_gpus die_at_sync)

add_dependencies(unit_tests stand_in_adapter)

if(STARCTL_SANITIZERS MATCHES fuzzer)
  file(GLOB fuzz CONFIGURE_DEPENDS fuzz/*.cpp)
  add_executable(starctl_fuzz ${fuzz})
  starctl_batch(starctl_fuzz)
  starctl_expose(starctl_fuzz PRIVATE tests agent)
  target_compile_definitions(starctl_fuzz PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(starctl_fuzz PRIVATE starctl_playbooks -fsanitize=fuzzer)
  # The fuzzer's coverage costs a quarter of the time to compile, and it does not link these.
  foreach(target starctl_cli test_support unit_tests)
    target_compile_options(${target} PRIVATE -fno-sanitize-coverage=inline-8bit-counters,pc-table,trace-cmp,indirect-calls,stack-depth)
  endforeach()
endif()

find_path(NCCL_HEADERS nccl.h HINTS ${PROJECT_SOURCE_DIR}/build/nccl/include)
find_path(CUDA_HEADERS cuda_runtime.h HINTS /usr/local/cuda/include)
if(NCCL_HEADERS AND CUDA_HEADERS)
  add_library(gpu_declarations OBJECT declarations/gpu_declarations.cpp)
  starctl_expose(gpu_declarations PRIVATE agent)
  target_include_directories(gpu_declarations SYSTEM PRIVATE ${NCCL_HEADERS} ${CUDA_HEADERS})
endif()
