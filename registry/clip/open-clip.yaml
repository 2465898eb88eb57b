component: hoibench.extractors.clip:OpenClip
