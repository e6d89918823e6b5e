starctl_library(diagnose LIBRARIES nlohmann_json::nlohmann_json PkgConfig::re2)
starctl_embed(starctl_diagnose job_signatures logs/signatures.yaml)
