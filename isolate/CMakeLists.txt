starctl_layer(isolate USES core inventory evidence formats diagnose remote drivers change)
