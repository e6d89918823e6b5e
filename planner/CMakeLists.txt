starctl_layer(planner USES core inventory evidence LIBRARIES pugixml::pugixml)
