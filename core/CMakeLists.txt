starctl_layer(core)
