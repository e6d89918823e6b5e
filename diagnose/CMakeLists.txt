starctl_layer(diagnose USES core inventory evidence formats checks)
