# A narrow MGNM on HICO-DET's real labels, without its images.
name: hico-det-pixel-free
description: >-
  MGNM on annotated boxes, their geometry and their class names. No pixel is read, so this shows
  what the head learns from labels alone.
dataset: hico-det
detector: {name: ground-truth, backbone: none}
clip: vit-b-32
model: {name: mgnm, visual: off, width: 64, dropout: 0}
train:
  epochs: 10
  batch_size: 64
  lr: 5e-4
  lr_drop_after: 8
  augment: {colour: off, crop: off, resize: off}
