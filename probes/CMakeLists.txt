starctl_layer(probes USES core inventory evidence formats checks diagnose remote drivers change)
