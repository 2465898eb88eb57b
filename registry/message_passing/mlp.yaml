component: hoibench.models.mgnm:Mlp
source: Zhang et al., "Spatially Conditioned Graphs for Detecting Human-Object Interactions", 2021
