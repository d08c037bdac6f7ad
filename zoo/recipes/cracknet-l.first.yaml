# What the general models are cut down from: every set but CFD, which is kept to check that they generalise.
seed_everything: 0
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    architecture: cracknet-l
    options: {views: 1, vouch_level: 0.96, vouch_reach: 7}
    pretrained_backbone: true
    learning_rate: 2.5e-3
    backbone_share: 0.24
data:
  class_path: zoo.segmentation.CrackDataModule
  init_args:
    sources:
      - {name: deepcrack, weight: 0.30, scale: [0.45, 2.8]}
      - {name: crack500, weight: 0.25, scale: [0.28, 1.1]}
      - {name: noncrack, weight: 0.15, scale: [0.6, 1.6]}
      - {name: cracksc, weight: 0.13, scale: [0.75, 1.5]}
      - {name: shadow-crack, weight: 0.10, scale: [0.6, 1.4]}
      - {name: rdd2022, weight: 0.07, scale: [0.7, 1.5]}
    augmentation: {drawn_cracks: 0.25, fade: 0.33, debris: 0.25, joints: 0.2, paint: 0.07, shadows: 0.15, captions: 0.06, degrade: 0.35}
    batch_size: 6
    crop_size: 224
    steps_per_epoch: 3000
trainer:
  max_steps: 21000
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.97, update_every_n_steps: 10}
