component: hoibench.models.mgnm:Mgnm
source: '"Multimodal Graph Network Modeling for Human-Object Interaction Detection with PDE Graph Diffusion"'
