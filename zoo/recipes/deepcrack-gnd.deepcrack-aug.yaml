# The released DeepCrack-GND: a quarter of the paper's width, which a CPU can train.
extends: deepcrack-gnd.comparison
model:
  init_args:
    loss: {class_path: zoo.segmentation.CrackLoss}
data:
  init_args:
    zoom: 3.0
    augmentation: {fade: 0.15, debris: 0.3, colour: 0.7, degrade: 0.15}
    batch_size: 6
    crop_size: 160
    steps_per_epoch: 2000
trainer:
  max_steps: 8000
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.97, update_every_n_steps: 10}
