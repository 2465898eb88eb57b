component: hoibench.extractors.no_pose:NoPose
