starctl_layer(formats USES core inventory evidence LIBRARIES nlohmann_json::nlohmann_json pugixml::pugixml
              PkgConfig::cgraph PkgConfig::libzip PkgConfig::re2)
starctl_embed(starctl_formats container_script ${CMAKE_CURRENT_SOURCE_DIR}/system/container_view.sh)
