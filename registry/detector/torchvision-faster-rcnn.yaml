component: hoibench.extractors.faster_rcnn:FasterRcnn
source: 'Ren et al., "Faster R-CNN: Towards Real-Time Object Detection with Region Proposal Networks", 2015'
preset: {human_threshold: 0.8, score_threshold: 0.4, min_instances: 0}
