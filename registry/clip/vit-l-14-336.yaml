component: hoibench.extractors.clip:OpenClip
summary: OpenAI's CLIP ViT-L/14 at 336 pixels.
source: Radford et al., "Learning Transferable Visual Models From Natural Language Supervision", 2021
preset: {architecture: ViT-L-14-336}
