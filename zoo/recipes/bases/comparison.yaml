# The one budget, loss and data of every row in the rerun of DeepCrack-GND's tables. No encoder is pretrained.
seed_everything: 0
model:
  class_path: zoo.segmentation.SegmentationModule
  init_args:
    architecture: deepcrack-gnd
    loss: {class_path: zoo.segmentation.FocalLoss}
    learning_rate: 3.0e-3
    backbone_share: 1.0
data:
  class_path: zoo.segmentation.DeepCrackAugDataModule
  init_args: {batch_size: 8, crop_size: 128, steps_per_epoch: 800}
trainer:
  max_steps: 1600
