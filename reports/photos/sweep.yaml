# Give dataset.train, dataset.test and dataset.images on the command line; see ../README.md.
name: photos
description: >-
  MGNM with real DETR and CLIP, trained and scored on the same 28 COCO photos. It shows that the
  model can fit real input, and nothing about how it generalises.
dataset: custom
detector: detr-r50
clip: vit-b-32
model: {name: mgnm, width: 64, dropout: 0}
train: {epochs: 40, batch_size: 4, lr: 5e-4, lr_drop_after: 32, augment: off}
variants:
  MLP messages: {model.message_passing: mlp}
