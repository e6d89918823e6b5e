starctl_layer(configure USES core inventory evidence formats checks remote drivers change
              LIBRARIES nlohmann_json::nlohmann_json)
