component: hoibench.models.upt:Upt
source: Zhang et al., "Efficient Two-Stage Detection of Human-Object Interactions with a Novel Unary-Pairwise Transformer", 2022
preset: {test_exponent: 2.8, focal_gamma: 0.2}
