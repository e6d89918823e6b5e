starctl_library(playbooks LIBRARIES nlohmann_json::nlohmann_json PkgConfig::httplib PkgConfig::re2 PkgConfig::xxhash
                ZLIB::ZLIB)
target_compile_definitions(starctl_playbooks PUBLIC STARCTL_VERSION="${PROJECT_VERSION}")
foreach(name acceptance cabling diagnose links node prbs quick sweep ping trace rdma collectives storage soak job slow
             trial paths)
  starctl_embed(starctl_playbooks ${name}_playbook ${CMAKE_CURRENT_SOURCE_DIR}/builtin/${name}.yaml)
endforeach()
