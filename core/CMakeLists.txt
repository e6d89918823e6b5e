starctl_library(core EXCEPT "^core/os/" LIBRARIES nlohmann_json::nlohmann_json yaml-cpp)
target_link_libraries(starctl_core PUBLIC fmt::fmt)
starctl_library(core_io ONLY "^core/os/")
