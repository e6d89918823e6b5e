starctl_layer(checks USES core inventory evidence formats LIBRARIES PkgConfig::re2)
