starctl_layer(drivers USES core inventory evidence formats remote)
