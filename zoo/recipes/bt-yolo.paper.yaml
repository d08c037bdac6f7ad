# The paper's own recipe, for a GPU: SGD, a cosine schedule, batches of 8 and 300 epochs of RDD2022's training frames.
# It gives no rate, decay or input size, so those are YOLOv5's published ones.
seed_everything: 0
model:
  class_path: zoo.detection.DetectionModule
  init_args: {architecture: bt-yolo, optimizer: sgd, learning_rate: 1.0e-2, weight_decay: 5.0e-4, schedule: cosine}
data:
  class_path: zoo.detection.RddDataModule
  init_args:
    batch_size: 8
    crop_size: 640
    steps_per_epoch: 7410
    augmentation: {mosaic: 1.0, scale: [0.5, 1.5], stretch: 1.0, turns: 0.0, tilts: 0.0, degrade: 0.0}
trainer:
  max_steps: 222300
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.99, update_every_n_steps: 10}
