starctl_layer(playbooks USES core inventory evidence formats checks diagnose planner reports remote drivers change probes
              isolate configure
              LIBRARIES fmt::fmt PkgConfig::re2)
target_compile_definitions(starctl_playbooks PUBLIC STARCTL_VERSION="${PROJECT_VERSION}")
foreach(name acceptance cabling diagnose links node prbs quick sweep ping trace rdma collectives storage soak job slow
             trial paths)
  starctl_embed(starctl_playbooks ${name}_playbook ${CMAKE_CURRENT_SOURCE_DIR}/builtin/${name}.yaml)
endforeach()
