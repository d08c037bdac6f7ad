# A run on the default model's crops, with no teacher.
extends: cracknet-s.general
start_from: runs/cracknet-n.third
seed_everything: 9
model:
  init_args:
    architecture: cracknet-n
    learning_rate: 1.6e-3
    backbone_share: 0.4
data:
  init_args: {steps_per_epoch: 10000}
trainer:
  max_steps: 10000
