component: hoibench.extractors.pose:DemoPose
