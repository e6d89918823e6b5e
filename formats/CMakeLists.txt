starctl_layer(formats USES core inventory evidence LIBRARIES nlohmann_json::nlohmann_json pugixml::pugixml)
