# CRACK500's training rows alone, to compare with the papers.
extends: cracknet-l.deepcrack
model:
  init_args:
    options: {vouch_level: 0}
    backbone_share: 0.24
data:
  init_args:
    sources:
      - {name: crack500, scale: [0.6, 1.2]}
    augmentation: {fade: 0, debris: 0, captions: 0, colour: 0.6, degrade: 0.1}
    steps_per_epoch: 3000
trainer:
  max_steps: 15000
