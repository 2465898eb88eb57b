component: hoibench.extractors.stored_boxes:DetectionFile
