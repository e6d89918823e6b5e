starctl_library(core EXCEPT "^core/os/" LIBRARIES nlohmann_json::nlohmann_json ICU::i18n ICU::uc)
target_link_libraries(starctl_core PUBLIC fmt::fmt yaml-cpp)
starctl_library(core_io ONLY "^core/os/")
