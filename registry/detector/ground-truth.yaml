component: hoibench.extractors.ground_truth:GroundTruth
