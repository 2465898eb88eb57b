component: hoibench.extractors.mmdet:Mmdet
summary: MMDetection's Faster R-CNN R50-FPN with its COCO weights.
source: 'Ren et al., "Faster R-CNN: Towards Real-Time Object Detection with Region Proposal Networks", 2015'
preset: {config: faster-rcnn_r50_fpn_1x_coco}
