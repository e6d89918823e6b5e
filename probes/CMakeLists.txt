starctl_library(planning ONLY "^probes/planning/" LIBRARIES nlohmann_json::nlohmann_json)
starctl_library(probes EXCEPT "^probes/planning/")
