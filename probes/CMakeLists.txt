starctl_layer(probes USES core inventory evidence formats checks diagnose planner remote drivers change)
