starctl_layer(evidence USES core inventory LIBRARIES nlohmann_json::nlohmann_json PkgConfig::zstd)
