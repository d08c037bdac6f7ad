# A run like cracknet-s.fourth, taught by it.
extends: cracknet-s.fourth
start_from: runs/cracknet-n.second
seed_everything: 7
model:
  init_args:
    architecture: cracknet-n
    options: {vouch_level: 0.99, vouch_reach: 7}
    teacher: runs/cracknet-s.fourth
    learning_rate: 1.2e-3
    backbone_share: 0.4
data:
  init_args: {steps_per_epoch: 9000}
trainer:
  max_steps: 9000
