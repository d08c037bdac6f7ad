# Shows the thermal pipeline on the one public set of FLIR files.
seed_everything: 0
model:
  class_path: zoo.classification.ClassificationModule
  init_args:
    architecture: efficientnet-b0
    classes: [cracked, uncracked]
    input: fused
    pretrained_backbone: true
    learning_rate: 5.0e-4
data:
  class_path: zoo.classification.ThermalDataModule
  init_args: {path: thermal-ufersa, labels: {input: fused}, batch_size: 16, crop_size: 224, steps_per_epoch: 30}
trainer:
  max_steps: 120
