# The two-stage rows of MGNM's Table I that hoibench has, on one detector, each with its own recipe.
# The paper fine-tunes that detector first: give yours as detector.weights.
extends: mgnm-components.yaml
name: mgnm-comparison
description: MGNM beside SCG, UPT and PViC.
baseline: MGNM
variants:
  SCG:
    model: scg
    detector: {score_threshold: 0.2, min_instances: 0}
    train: {epochs: 8, batch_size: 32, lr_drop_after: 6, lr_drop_factor: 0.1, max_grad_norm: 0}
    train.augment: {colour: off, crop: off, resize: off}
  UPT:
    model: upt
    detector: {score_threshold: 0.2, clip_boxes: off}
    train: {epochs: 20, lr_drop_after: 10, lr_drop_factor: 0.1}
  PViC: {model: pvic}
