starctl_layer(change USES core inventory evidence formats remote drivers LIBRARIES nlohmann_json::nlohmann_json SQLite::SQLite3)
