# The default model, cut down once more.
extends: cracknet-s.general
start_from: cracknet-s.general
seed_everything: 3
model:
  init_args:
    architecture: cracknet-n
    overview: 0.95
    learning_rate: 2.5e-3
    backbone_share: 0.4
data:
  init_args: {steps_per_epoch: 5000}
trainer:
  max_steps: 5000
