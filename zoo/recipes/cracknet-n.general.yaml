# The small model: a last run, taught by the default model.
extends: cracknet-n.fourth
start_from: runs/cracknet-n.fourth
seed_everything: 10
model:
  init_args: {teacher: cracknet-s.general, learning_rate: 9.0e-4}
data:
  init_args: {steps_per_epoch: 5000}
trainer:
  max_steps: 5000
