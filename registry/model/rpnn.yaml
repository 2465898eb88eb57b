component: hoibench.models.rpnn:Rpnn
source: Zhou and Chi, "Relation Parsing Neural Network for Human-Object Interaction Detection", 2019
departures: >-
  RPNN has no public code, and this follows only its outline: four body parts, an object-part and a
  human-part graph, and a density over the object's place. All sizes, the losses and the fusion are
  our guesses. Features are the frozen detector's.
