# The paper's own recipe, for a GPU. Set data.path to train on its authors' photos in place of the stand-in.
extends: bases/comparison.yaml
model:
  init_args: {optimizer: sgd, learning_rate: 1.0e-4, weight_decay: 2.0e-4}
data:
  init_args: {whole: true, batch_size: 1, steps_per_epoch: 5000}
trainer:
  max_steps: 150000
  precision: 32-true
