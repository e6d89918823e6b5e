# A vendor's directory is pure, apart from its files that are named *_client.
set(io "^devices/(fleet|ssh|transport)/|_client\\.")
starctl_library(devices EXCEPT "${io}" LIBRARIES nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::re2)
starctl_library(devices_io ONLY "${io}" LIBRARIES CURL::libcurl OpenSSL::Crypto PkgConfig::libssh Threads::Threads
                nlohmann_json::nlohmann_json)
target_link_libraries(starctl_devices_io PUBLIC spdlog::spdlog)
starctl_embed(starctl_devices container_script host/system/container_view.sh)
starctl_embed(starctl_devices running_job_script host/running_job.sh)
starctl_embed(starctl_devices stalled_mounts_script host/stalled_mounts.sh)
starctl_embed(starctl_devices route_tables_script linux/route_tables.sh)
starctl_embed(starctl_devices read_kernel_settings_script linux/read_kernel_settings.sh)
starctl_embed(starctl_devices wait_for_frr_script linux/wait_for_frr.sh)
starctl_embed(starctl_devices keep_over_upgrade_script sonic/keep_over_upgrade.sh)
starctl_embed(starctl_devices_io bootstrap_script transport/bootstrap.sh)
starctl_embed(starctl_devices_io agent ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/starctl-agent)
# Only the package has an agent for a second architecture (tools/cmake/package.cmake).
file(CONFIGURE OUTPUT no_agent CONTENT "")
starctl_embed(starctl_devices_io cross_built_agent ${CMAKE_CURRENT_BINARY_DIR}/no_agent)
add_dependencies(starctl_devices_io starctl-agent)
