component: hoibench.extractors.pose:PoseFile
