extends: bases/comparison.yaml
model:
  init_args: {architecture: unet, options: {encoder: resnet18}}
