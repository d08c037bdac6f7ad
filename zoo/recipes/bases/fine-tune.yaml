# What `crackzoo train --model --data` starts from. It fills in the model, the data and the length.
seed_everything: 0
trainer:
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.9, update_every_n_steps: 10}
