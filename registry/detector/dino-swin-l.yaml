component: hoibench.extractors.mmdet:Mmdet
summary: MMDetection's DINO Swin-L with its COCO weights.
source: 'Zhang et al., "DINO: DETR with Improved DeNoising Anchor Boxes for End-to-End Object Detection", 2023'
preset: {config: dino-5scale_swin-l_8xb2-12e_coco}
