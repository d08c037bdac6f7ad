extends: bases/comparison.yaml
model:
  init_args: {architecture: deepcrack-gd, options: {width: 16}}
