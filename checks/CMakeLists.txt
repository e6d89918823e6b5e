starctl_library(checks LIBRARIES PkgConfig::re2)
