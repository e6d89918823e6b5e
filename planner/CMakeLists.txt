starctl_layer(planner USES core inventory evidence)
