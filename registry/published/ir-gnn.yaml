source: Interactivity Recognition Graph Neural Network (IR-GNN) Model for Improving Human–Object Interaction Detection
tables:
- title: Section 5.1, iCAN with IR-GNN on HICO-DET
  columns: [method, default.full, default.rare, default.non_rare]
  rows:
    - [iCAN + IR-GNN, 17.32, 13.18, 20.59]
  notes:
    - Its Rare and Non-Rare imply a Full of 18.89.
- title: Section 5.1, gains from IR-GNN on HICO-DET and V-COCO
  columns: [method, default.full, default.rare, default.non_rare, role]
  rows:
    - [iCAN, 2.48, 2.73, 4.44, 3.61]
    - [DRG, 0.91, 1.21, 0.92, 2.64]
    - [RPNN, 2.16, 2.04, 1.08, 1.59]
  notes:
    - Rare and Non-Rare imply Full gains of 4.05 for iCAN, 0.99 for DRG and 1.30 for RPNN.
    - The text ranks RPNN above DRG on V-COCO, so those two gains may be swapped.
    - iCAN's and TIN's scores without IR-GNN equal their own papers', so they seem to be quoted.
- title: Table 1, V-COCO and HICO-DET
  columns: [method, role, default.full]
  rows:
    - [iCAN + IR-GNN, 48.91, 17.32]
    - [w/o human pose stream, 47.83, 16.54]
    - [w/o attention, 47.06, 15.67]
    - [w/o distance space, 46.19, 15.12]
    - [w/o node update, 45.89, 15.08]
- title: Table 2, recall of false pairs
  columns: [method, V-COCO, HICO-DET]
  rows:
    - [TIN, 65.98, 64.76]
    - [IR-GNN, 70.42, 69.83]
  notes:
    - The paper does not say how many true pairs were kept.
- title: Table 3, V-COCO and HICO-DET
  columns: [method, role, default.full]
  rows:
    - [TIN, 48.70, 17.22]
    - [TIN + IR-GNN, 49.85, 19.51]
