starctl_layer(checks USES core inventory evidence formats LIBRARIES PkgConfig::re2
              BATCH access bmc container fabric gpu nic numa nvlink pcie plan port system)
