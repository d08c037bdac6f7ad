# The paper's network, from scratch, for a GPU.
seed_everything: 0
model:
  class_path: zoo.detection.DetectionModule
  init_args: {architecture: bt-yolo, learning_rate: 3.0e-3, schedule: cosine}
data:
  class_path: zoo.detection.RddDataModule
  init_args: {batch_size: 64, crop_size: 352, steps_per_epoch: 1800, cache_gb: 6}
trainer:
  max_steps: 7200
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.97, update_every_n_steps: 10}
