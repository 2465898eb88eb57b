component: hoibench.models.no_pruner:NoPruner
