# cracknet-l.first cut down, and trained on at more distances and in worse light.
extends: cracknet-l.first
start_from: runs/cracknet-l.first
seed_everything: 1
model:
  init_args:
    architecture: cracknet-s
    options: {vouch_level: 0.9, vouch_reach: 7}
    pretrained_backbone: false
    learning_rate: 2.0e-3
    backbone_share: 0.3
data:
  init_args:
    sources:
      - {name: deepcrack, weight: 0.31, scale: [0.3, 3.4]}
      - {name: crack500, weight: 0.27, scale: [0.24, 1.6]}
      - {name: noncrack, weight: 0.16, scale: [0.6, 4.0]}
      - {name: cracksc, weight: 0.11, scale: [0.6, 2.5]}
      - {name: shadow-crack, weight: 0.09, scale: [0.5, 2.5]}
      - {name: rdd2022, weight: 0.06, scale: [0.7, 2.0]}
    augmentation: {drawn_cracks: 0.25, fade: 0.3, debris: 0.25, joints: 0.2, paint: 0.07, shadows: 0.15, captions: 0.06, degrade: 0.3, defocus: 0.05, dim: 0.15}
    steps_per_epoch: 2500
trainer:
  max_steps: 7500
