component: hoibench.extractors.h_detr:HDetr
source: Jia et al., "DETRs with Hybrid Matching", 2023
