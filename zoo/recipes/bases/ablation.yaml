# The one short budget of every row in the rerun of BT-YOLO's ablation. It fits a CPU too.
seed_everything: 0
model:
  class_path: zoo.detection.DetectionModule
  init_args: {architecture: yolov5s, learning_rate: 3.0e-3, schedule: cosine}
data:
  class_path: zoo.detection.RddDataModule
  init_args: {batch_size: 32, crop_size: 320, steps_per_epoch: 2000, cache_gb: 6}
trainer:
  max_steps: 2000
