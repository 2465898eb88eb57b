component: hoibench.models.ican:Ican
source: 'Gao et al., "iCAN: Instance-Centric Attention Network for Human-Object Interaction Detection", 2018'
departures: >-
  Appearance and the attended map are the frozen detector's, where iCAN fine-tunes a ResNet-50. It
  classifies verbs, not HICO-DET's 600 classes, and trains on all detected pairs with the sweep's
  recipe, not on jittered annotated pairs with SGD. Both streams weigh alike on V-COCO too.
