starctl_library(cli LIBRARIES CLI11::CLI11)
add_executable(starctl main.cpp)
target_link_libraries(starctl PRIVATE starctl_cli)
