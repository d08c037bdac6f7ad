# For a GPU. Three quarters of the paper's width, whose weights take under 20 MB in float16.
extends: bases/comparison.yaml
model:
  init_args:
    options: {width: 48}
data:
  init_args:
    augmentation: {colour: 0.6, degrade: 0.15}
    steps_per_epoch: 1000
trainer:
  max_steps: 7000
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.95, update_every_n_steps: 20}
