# cracknet-l.deepcrack, cut down.
extends: cracknet-l.deepcrack
start_from: cracknet-l.deepcrack
seed_everything: 1
model:
  init_args: {architecture: cracknet-s, pretrained_backbone: false, learning_rate: 2.0e-3}
data:
  init_args: {steps_per_epoch: 1500}
trainer:
  max_steps: 1500
