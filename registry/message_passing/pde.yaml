component: hoibench.models.mgnm:Pde
source: '"Multimodal Graph Network Modeling for Human-Object Interaction Detection with PDE Graph Diffusion"'
