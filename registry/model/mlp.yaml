component: hoibench.models.mlp:Mlp
