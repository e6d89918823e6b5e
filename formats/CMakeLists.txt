starctl_layer(formats USES core inventory evidence LIBRARIES nlohmann_json::nlohmann_json pugixml::pugixml)
starctl_embed(starctl_formats container_script ${CMAKE_CURRENT_SOURCE_DIR}/system/container_view.sh)
