# Table 1 of IR-GNN's paper.
extends: ir-gnn-hosts.yaml
name: ir-gnn-ablation
description: The components of IR-GNN, removed one at a time, in front of iCAN.
pruner: ir-gnn
baseline: iCAN + IR-GNN
variants:
  w/o human pose stream: {pruner.pose: off}
  w/o attention: {pruner.attention: off}
  w/o distance space: {pruner.distance_weights: off}
  w/o node update: {pruner.node_update: off}
