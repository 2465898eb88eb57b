# Figures 5 and 6 of IR-GNN's paper. Needs the images and a GPU.
name: ir-gnn-hosts
description: iCAN, DRG and RPNN, each with and without IR-GNN.
dataset: hico-det
detector: torchvision-faster-rcnn
model: ican
pruner: ir-gnn
baseline: iCAN + IR-GNN
seeds: [0, 1, 2]
variants:
  iCAN: {pruner: none}
  DRG + IR-GNN: {model: drg}
  DRG: {model: drg, pruner: none}
  RPNN + IR-GNN: {model: rpnn}
  RPNN: {model: rpnn, pruner: none}
