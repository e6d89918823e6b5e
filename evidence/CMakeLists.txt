starctl_library(evidence LIBRARIES nlohmann_json::nlohmann_json PkgConfig::zstd)
