source: The READMEs of SCG, UPT and TIN, and DirtyHarryLYL/HOI-Learning-List
tables:
- title: The hosts and baselines, HICO-DET and V-COCO
  columns: [method, detector, default.full, default.rare, default.non_rare, known_object.full, scenario_1, scenario_2]
  rows:
    - [iCAN, COCO, 14.84, 10.45, 16.15, 16.26, 45.3, null]
    - [TIN, COCO, 17.22, 13.51, 18.32, 19.38, 48.7, null]
    - [RPNN, COCO, 17.35, 12.78, 18.71, null, 47.5, null]
    - [DRG, COCO, 19.26, 17.74, 19.71, 23.40, 51.0, null]
    - [SCG, COCO, 21.85, 18.11, 22.97, 25.53, 54.2, 60.9]
    - [UPT, DETR-R50, 31.66, 25.94, 33.36, null, 59.0, 64.5]
  notes:
    - The V-COCO figures of iCAN and RPNN are unverified. iCAN's may be for its early fusion.
    - SCG and UPT with DETR-R101, and PViC, are in MGNM's Table I.
