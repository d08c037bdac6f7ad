# The thermal paper's own recipe, for a GPU. Set data.path to a folder that has a folder for each of its nine classes.
seed_everything: 0
model:
  class_path: zoo.classification.ClassificationModule
  init_args:
    architecture: efficientnet-b4
    input: fused
    pretrained_backbone: true
    optimizer: sgd
    momentum: 0.7
    learning_rate: 1.0e-2
    weight_decay: 1.0e-4
    schedule: 0.6
    label_smoothing: 0.0
data:
  class_path: zoo.classification.ThermalDataModule
  init_args:
    path: pavement
    labels: {input: fused}
    batch_size: 8
    crop_size: 384
    steps_per_epoch: 1421  # the paper's 11,367 training pictures
    augmentation: {moved: 0.0}
trainer:
  max_steps: 30000
