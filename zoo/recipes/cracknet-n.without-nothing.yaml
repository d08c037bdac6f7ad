# The general mixture in one short run from ImageNet. Its siblings each leave a set out of it.
extends: cracknet-n.first
start_from: null
model:
  init_args:
    options: {vouch_level: 0.5, vouch_reach: 7}
    overview: 0
    pretrained_backbone: true
data:
  init_args: {crop_size: 160, steps_per_epoch: 1000}
trainer:
  max_steps: 1000
  callbacks: []
