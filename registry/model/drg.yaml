component: hoibench.models.drg:Drg
source: 'Gao et al., "DRG: Dual Relation Graph for Human-Object Interaction Detection", 2020'
departures: >-
  Appearance is the frozen detector's, where DRG fine-tunes its backbone. CLIP's text embedding of
  the object stands for fastText's. The streams train together, each with its own loss, under the
  sweep's recipe. The object's score counts once, and there are no thresholds for single classes.
