# DeepCrack-GND at a quarter of its width, which a CPU can train.
extends: bases/comparison.yaml
model:
  init_args:
    options: {width: 16}
    learning_rate: 3.0e-3
data:
  init_args: {batch_size: 6, crop_size: 160, steps_per_epoch: 1000}
trainer:
  max_steps: 5000
