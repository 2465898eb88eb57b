component: hoibench.models.tin:TinPruner
source: Li et al., "Transferable Interactiveness Knowledge for Human-Object Interaction Detection", 2019
preset: {dropout: 0.2}
departures: >-
  Features are the frozen detector's, and the recipe is hoibench's default. One threshold serves all
  objects, and a pruned pair is gone for no_interaction too. The skeleton has no neck joint.
