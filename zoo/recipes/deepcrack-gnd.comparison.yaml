extends: bases/comparison.yaml
model:
  init_args: {architecture: deepcrack-gnd, options: {width: 16}}
