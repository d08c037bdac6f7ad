# The general mixture in one short run from ImageNet. Its siblings each leave a set out of it.
extends: cracknet-n.first
start_from: null
model:
  init_args:
    options: {vouch_level: 0.5, vouch_reach: 7}
    overview: 0
    pretrained_backbone: true
    frozen_norms: 0.3
data:
  init_args: {crop_size: 160, steps_per_epoch: 2500}
trainer:
  max_steps: 2500
