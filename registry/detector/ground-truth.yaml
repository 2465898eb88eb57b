component: hoibench.extractors.stored_boxes:GroundTruth
