component: hoibench.data.v_coco:VCoco
source: Gupta and Malik, "Visual Semantic Role Labeling", 2015
