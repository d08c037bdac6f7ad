# The default classifier, on squares around RDD2022's boxes.
seed_everything: 0
model:
  class_path: zoo.classification.ClassificationModule
  init_args:
    architecture: efficientnet-b0
    classes: [longitudinal, transverse, alligator, pothole, repair]
    pretrained_backbone: true
    learning_rate: 8.0e-4
data:
  class_path: zoo.classification.RddCropsDataModule
  init_args: {batch_size: 32, crop_size: 128, steps_per_epoch: 400, augmentation: {noise: 0.1}}
trainer:
  max_steps: 2000
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.93, update_every_n_steps: 10}
