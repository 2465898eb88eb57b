# A narrow IR-GNN against a threshold on distance, on HICO-DET's real labels, without its images.
name: ir-gnn-pixel-free
description: >-
  Each pruner keeps 95% of the true pairs of a validation part. There is no appearance and no pose:
  a node is its annotated box and its class.
dataset: {name: hico-det, validation: 0.1}
detector: {name: ground-truth, backbone: none}
model: {name: mlp, width: 128}
train:
  epochs: 6
  batch_size: 64
  lr: 1e-3
  lr_drop_after: 4
  augment: off
baseline: no pruner
variants:
  IR-GNN:
    pruner: &ir-gnn
      name: ir-gnn
      pose: off
      width: 64
      graph_dropout: 0
      keep: 0.95
      train: {epochs: 6, batch_size: 64, lr: 2e-3, lr_drop_after: 4, lr_drop_factor: 0.2}
  IR-GNN with a hidden layer:
    pruner: {<<: *ir-gnn, hidden: 64, dropout: 0}
  distance of centres: {pruner: {name: distance, keep: 0.95}}
  distance by human's size: {pruner: {name: distance, measure: centres_by_human, keep: 0.95}}
  distance of edges: {pruner: {name: distance, measure: edges, keep: 0.95}}
