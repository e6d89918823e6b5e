starctl_layer(remote USES core inventory evidence LIBRARIES PkgConfig::libssh OpenSSL::Crypto Threads::Threads)
starctl_embed(starctl_remote agent ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/starctl-agent)
starctl_embed(starctl_remote bootstrap_script ${CMAKE_CURRENT_SOURCE_DIR}/bootstrap.sh)
add_dependencies(starctl_remote starctl-agent)
