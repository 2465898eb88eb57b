component: hoibench.extractors.mmdet:Mmdet
summary: MMDetection's Deformable DETR R50 with its COCO weights.
source: 'Zhu et al., "Deformable DETR: Deformable Transformers for End-to-End Object Detection", 2021'
preset: {config: deformable-detr_r50_16xb2-50e_coco}
