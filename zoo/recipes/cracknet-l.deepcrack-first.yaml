# What the models for DeepCrack start from: its training rows alone.
seed_everything: 0
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    architecture: cracknet-l
    pretrained_backbone: true
    learning_rate: 2.5e-3
    backbone_share: 0.16
data:
  class_path: zoo.segmentation.CrackDataModule
  init_args:
    sources:
      - {name: deepcrack, scale: [0.6, 3.0]}
    augmentation: {fade: 0.3, debris: 0.35, captions: 0.1, colour: 0.9, degrade: 0.3}
    batch_size: 6
    crop_size: 224
    steps_per_epoch: 1000
trainer:
  max_steps: 6000
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.98, update_every_n_steps: 10}
