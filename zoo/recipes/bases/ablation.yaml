# The one short budget of every row in the rerun of BT-YOLO's ablation.
seed_everything: 0
model:
  class_path: zoo.detection.DetectionModule
  init_args: {architecture: yolov5s, learning_rate: 3.0e-3, schedule: cosine}
data:
  class_path: zoo.detection.RddDataModule
  init_args: {batch_size: 8, crop_size: 224, steps_per_epoch: 1000, cache_gb: 4}
trainer:
  max_steps: 1000
