component: hoibench.extractors.mmdet:Mmdet
