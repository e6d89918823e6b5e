starctl_layer(inventory USES core LIBRARIES fmt::fmt yaml-cpp)
