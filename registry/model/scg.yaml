component: hoibench.models.scg:Scg
source: Zhang et al., "Spatially Conditioned Graphs for Detecting Human-Object Interactions", 2021
preset: {test_exponent: 2.8, focal_gamma: 0.2}
departures: >-
  Nodes come from the frozen detector's instance features, where SCG trains a backbone of its own.
  Annotated boxes are not added to the detections in training.
