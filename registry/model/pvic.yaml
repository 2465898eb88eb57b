component: hoibench.models.pvic:Pvic
source: Zhang et al., "Exploring Predicate Visual Context in Detecting of Human-Object Interactions", 2023
preset: {test_exponent: 2.8}
