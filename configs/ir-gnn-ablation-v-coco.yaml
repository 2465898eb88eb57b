extends: ir-gnn-ablation.yaml
name: ir-gnn-ablation-v-coco
description: The components of IR-GNN, removed one at a time, in front of iCAN, on V-COCO.
dataset: v-coco
