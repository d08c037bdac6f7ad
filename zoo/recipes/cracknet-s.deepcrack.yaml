# cracknet-l.deepcrack-first, cut down.
extends: cracknet-l.deepcrack-first
start_from: runs/cracknet-l.deepcrack-first
seed_everything: 1
model:
  init_args: {architecture: cracknet-s, pretrained_backbone: false, learning_rate: 2.0e-3}
data:
  init_args: {steps_per_epoch: 1500}
trainer:
  max_steps: 1500
