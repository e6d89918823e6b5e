starctl_layer(probes USES core inventory evidence diagnose remote drivers)
