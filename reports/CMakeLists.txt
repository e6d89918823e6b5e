starctl_layer(reports USES core inventory evidence checks LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
