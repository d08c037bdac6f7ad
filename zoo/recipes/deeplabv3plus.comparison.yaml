extends: bases/comparison.yaml
model:
  init_args: {architecture: deeplabv3plus, options: {encoder: tu-resnet10t}}
