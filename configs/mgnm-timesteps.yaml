# MGNM's Figure 4.
extends: mgnm-components.yaml
name: mgnm-timesteps
description: MGNM with one to four rounds of diffusion.
baseline: model.timesteps=2
variants: {}
grid:
  model.timesteps: [1, 2, 3, 4]
