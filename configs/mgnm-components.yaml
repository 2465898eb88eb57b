# MGNM's Table II at the paper's settings. Needs HICO-DET's images and a GPU.
name: mgnm-components
description: The components of MGNM, removed one at a time.
dataset: hico-det
detector: detr-r50
clip: vit-b-16
model: mgnm
seeds: [0, 1, 2]
variants:
  w/o spatial stage: {model.spatial: off}
  w/o visual stage: {model.visual: off}
  w/o textual stage: {model.textual: off}
  w/o interaction stage: {model.interaction: off}
  w/o PDE diffusion: {model.message_passing: mlp}
  w/o VIS: {model.vis: off}
