# The two readings of the paper's "adapter layer".
extends: mgnm-components.yaml
name: mgnm-adapters
description: CLIP's adapter on the image embedding, and before each block of the image tower.
baseline: adapter on the output
variants:
  adapters in the blocks: {model.adapter: blocks}
