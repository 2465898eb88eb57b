# MGNM-L and PViC-L of MGNM's Table I. Give PViC's fine-tuned H-DETR as detector.weights.
extends: mgnm-components.yaml
name: mgnm-large
description: MGNM and PViC on H-DETR with a Swin-L.
baseline: MGNM-L
detector: h-detr-swin-l
clip: vit-l-14-336
variants:
  PViC-L: {model: {name: pvic, dropout: 0, test_exponent: 1.7}}
