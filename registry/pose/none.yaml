component: hoibench.extractors.pose:NoPose
