component: hoibench.data.hico_det:HicoDet
source: Chao et al., "Learning to Detect Human-Object Interactions", 2018
