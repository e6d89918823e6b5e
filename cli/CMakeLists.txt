starctl_layer(cli USES core inventory evidence formats checks planner reports remote drivers change probes isolate configure playbooks
              LIBRARIES CLI11::CLI11 fmt::fmt spdlog::spdlog)
add_executable(starctl main.cpp)
target_link_libraries(starctl PRIVATE starctl_cli)
