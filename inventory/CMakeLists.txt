starctl_layer(inventory USES core LIBRARIES fmt::fmt yaml-cpp)
starctl_embed(starctl_inventory built_in_profiles ${CMAKE_CURRENT_SOURCE_DIR}/built_in_profiles.yaml)
