component: hoibench.extractors.detr:Detr
source: Carion et al., "End-to-End Object Detection with Transformers", 2020
