extends: ir-gnn-hosts.yaml
name: ir-gnn-hosts-v-coco
description: iCAN, DRG and RPNN, each with and without IR-GNN, on V-COCO.
dataset: v-coco
