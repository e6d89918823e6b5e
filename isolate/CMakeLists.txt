starctl_library(isolate LIBRARIES nlohmann_json::nlohmann_json SQLite::SQLite3)
