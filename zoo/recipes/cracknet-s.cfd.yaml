# The default model, fine-tuned on CFD's training rows.
seed_everything: 0
start_from: cracknet-s.general
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    architecture: cracknet-s
    options: {vouch_level: 0.8, vouch_reach: 7}
    learning_rate: 6.0e-4
    backbone_share: 0.25
data:
  class_path: zoo.segmentation.CrackDataModule
  init_args:
    sources:
      - {name: cfd, scale: [0.8, 2.0]}
    augmentation: {drawn_cracks: 0.5, colour: 0.7, degrade: 0.05}
    batch_size: 8
    crop_size: 160
    steps_per_epoch: 300
trainer:
  max_steps: 600
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.9, update_every_n_steps: 10}
