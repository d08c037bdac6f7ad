# What `crackzoo train --model --data` starts from. It fills in the model, the data and the length.
seed_everything: 0
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    learning_rate: 1.2e-3
    backbone_share: 0.25
trainer:
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.9, update_every_n_steps: 10}
