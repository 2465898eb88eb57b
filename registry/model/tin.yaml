component: hoibench.models.tin:Tin
source: Li et al., "Transferable Interactiveness Knowledge for Human-Object Interaction Detection", 2019
departures: Those of ican. The interactiveness network is trained apart, as the pruner tin.
