# DeepCrack's training rows alone, to compare with the papers: a second run, on larger crops.
extends: cracknet-l.deepcrack-first
start_from: runs/cracknet-l.deepcrack-first
seed_everything: 2
model:
  init_args:
    options: {views: 2}
    pretrained_backbone: false
    learning_rate: 1.2e-3
    backbone_share: 0.25
    frozen_norms: 0.7
data:
  init_args:
    sources:
      - {name: deepcrack, scale: [0.5, 3.0]}
    scales: [1, 0.5]
    batch_size: 4
    crop_size: 288
    steps_per_epoch: 900
trainer:
  max_steps: 3600
