component: hoibench.extractors.pose:KeypointRcnn
source: He et al., "Mask R-CNN", 2017
