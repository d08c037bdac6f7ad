extends: bases/comparison.yaml
model:
  init_args: {architecture: deepcrack, options: {width: 16}}
