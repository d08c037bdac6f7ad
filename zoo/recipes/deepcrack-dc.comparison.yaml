extends: bases/comparison.yaml
model:
  init_args: {architecture: deepcrack-dc, options: {width: 16}}
