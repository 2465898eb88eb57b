component: hoibench.models.distance:Distance
