starctl_library(core EXCEPT "^core/os/" LIBRARIES nlohmann_json::nlohmann_json ICU::i18n)
target_link_libraries(starctl_core PUBLIC fmt::fmt yaml-cpp ICU::uc)
starctl_library(core_io ONLY "^core/os/")
