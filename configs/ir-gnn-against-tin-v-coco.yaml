extends: ir-gnn-against-tin.yaml
name: ir-gnn-against-tin-v-coco
description: TIN's classifier behind IR-GNN, behind its own suppression, and alone, on V-COCO.
dataset: v-coco
model: {lis_k: 6, lis_w: 7}
