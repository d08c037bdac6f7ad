extends: bases/comparison.yaml
model:
  init_args: {architecture: segnet, options: {width: 16}}
