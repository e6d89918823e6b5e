starctl_library(configure LIBRARIES nlohmann_json::nlohmann_json)
