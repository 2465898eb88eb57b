# The quickstart: the seven rows of MGNM's Table II, small enough for a laptop.
name: ablation
description: >-
  The rows of MGNM's Table II on the demo dataset, as a positive control. Each group of verbs has
  a planted cause. Geometry needs the spatial stage, scene and pose need the visual stage, and
  class needs the textual stage. Company (a dog nearby) reaches the model through all three CLIP
  stages, so no single removal should cost it.
dataset: demo
# With no backbone, the class enters by its text alone, and the picture by CLIP alone.
detector: {name: ground-truth, backbone: none, image_size: 224}
clip: vit-b-32
# At the paper's β of 0.01, VIS needs far more steps than this before it lets the scene through.
model: {name: mgnm, width: 32, decoder_layers: 1, dropout: 0, beta: 0.001}
train: {epochs: 24, batch_size: 16, lr: 7e-4, lr_drop_after: 20, augment: off}
seeds: [0, 1]
variants:
  w/o spatial stage: {model.spatial: off}
  w/o visual stage: {model.visual: off}
  w/o textual stage: {model.textual: off}
  w/o interaction stage: {model.interaction: off}
  w/o PDE diffusion: {model.message_passing: mlp}
  w/o VIS: {model.vis: off}
