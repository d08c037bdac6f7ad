# cracknet-s.second, cut down once more in all but its stem.
extends: cracknet-s.second
start_from: runs/cracknet-s.second
seed_everything: 3
model:
  init_args:
    architecture: cracknet-n
    options: {stem_width: 32, vouch_level: 0.96, vouch_reach: 7}
    overview: 0.95
    learning_rate: 2.5e-3
    backbone_share: 0.4
data:
  init_args: {steps_per_epoch: 5000}
trainer:
  max_steps: 5000
