starctl_layer(checks USES core inventory evidence)
