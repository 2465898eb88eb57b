# MGNM's Table III.
extends: mgnm-components.yaml
name: mgnm-clip-sizes
description: MGNM with each size of CLIP.
baseline: ViT-B/16
variants:
  ViT-B/32: {clip: vit-b-32}
  ViT-L/14: {clip: vit-l-14}
  ViT-L/14@336px: {clip: vit-l-14-336}
