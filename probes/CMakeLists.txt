starctl_layer(probes USES core inventory evidence formats diagnose remote drivers change)
