# cracknet-n.first with half its stem, taught by a larger one.
extends: cracknet-s.fourth
start_from: runs/cracknet-n.first
seed_everything: 5
model:
  init_args:
    architecture: cracknet-n
    teacher: runs/cracknet-s.third
    frozen_norms: 0.4
    learning_rate: 2.2e-3
    backbone_share: 0.4
data:
  init_args: {steps_per_epoch: 5000}
trainer:
  max_steps: 10000
