extends: mgnm-large.yaml
name: mgnm-large-v-coco
description: MGNM and PViC on H-DETR with a Swin-L, on V-COCO.
dataset: v-coco
