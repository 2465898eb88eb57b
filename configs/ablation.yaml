# The quickstart: the seven rows of MGNM's Table II, small enough for a laptop.
name: ablation
description: >-
  The rows of MGNM's Table II on the demo dataset, as a positive control. Each group of verbs has
  a planted cause, and a row that cannot see the cause must lose on that group.
dataset: demo
# With no backbone, geometry enters by the boxes alone, the class by its text, the scene by CLIP.
detector: {name: ground-truth, backbone: none, image_size: 224}
clip: vit-b-32
model: {name: mgnm, width: 32, decoder_layers: 1, dropout: 0}
train: {epochs: 12, batch_size: 16, lr: 2e-3, lr_drop_after: 9, augment: off}
seeds: [0, 1]
variants:
  w/o spatial stage: {model.spatial: off}
  w/o visual stage: {model.visual: off}
  w/o textual stage: {model.textual: off}
  w/o interaction stage: {model.interaction: off}
  w/o PDE diffusion: {model.message_passing: mlp}
  w/o VIS: {model.vis: off}
