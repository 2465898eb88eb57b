extends: mgnm-comparison.yaml
name: mgnm-comparison-v-coco
description: MGNM beside SCG, UPT and PViC, on V-COCO.
dataset: v-coco
