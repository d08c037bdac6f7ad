# CRACK500's training rows alone, to compare with the papers. Its cracks are wide and its masks loose, so the network
# sees the photos at about half their size, and more of the surroundings.
extends: cracknet-l.deepcrack-first
model:
  init_args:
    options: {vouch_level: 0}
    backbone_share: 0.24
    frozen_norms: 0.2
data:
  init_args:
    sources:
      - {name: crack500, scale: [0.33, 0.7]}
    scales: [0.65, 0.5, 0.4]
    augmentation: {fade: 0, debris: 0, captions: 0, colour: 0.7, degrade: 0.1}
    batch_size: 8
    crop_size: 192
    steps_per_epoch: 2500
trainer:
  max_steps: 7500
