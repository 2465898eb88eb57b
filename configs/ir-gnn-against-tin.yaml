# Tables 2 and 3 of IR-GNN's paper.
extends: ir-gnn-hosts.yaml
name: ir-gnn-against-tin
description: TIN's classifier behind IR-GNN, behind its own suppression, and alone.
model: tin
pruner: ir-gnn
baseline: TIN + IR-GNN
variants:
  TIN: {pruner: tin}
  TIN without pruning: {pruner: none}
