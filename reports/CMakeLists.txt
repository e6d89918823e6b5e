starctl_layer(reports USES core inventory evidence checks planner LIBRARIES fmt::fmt nlohmann_json::nlohmann_json)
