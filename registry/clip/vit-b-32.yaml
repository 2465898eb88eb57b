component: hoibench.extractors.clip:OpenClip
summary: OpenAI's CLIP ViT-B/32 at 224 pixels.
source: Radford et al., "Learning Transferable Visual Models From Natural Language Supervision", 2021
preset: {architecture: ViT-B-32}
