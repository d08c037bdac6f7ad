# The default model, fine-tuned on CFD's training rows.
seed_everything: 0
start_from: cracknet-s.general
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    architecture: cracknet-s
    options: {vouch_level: 0.8, vouch_reach: 7}
    learning_rate: 1.5e-3
    backbone_share: 0.25
data:
  class_path: zoo.segmentation.CrackDataModule
  init_args:
    sources:
      - {name: cfd, scale: [0.8, 1.25]}
    augmentation: {colour: 0.5, degrade: 0.05}
    batch_size: 8
    crop_size: 160
    steps_per_epoch: 300
trainer:
  max_steps: 1500
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.95, update_every_n_steps: 10}
