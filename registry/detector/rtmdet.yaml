component: hoibench.extractors.mmdet:Mmdet
summary: MMDetection's RTMDet-L with its COCO weights.
source: 'Lyu et al., "RTMDet: An Empirical Study of Designing Real-Time Object Detectors", 2022'
preset: {config: rtmdet_l_8xb32-300e_coco}
