extends: bases/comparison.yaml
model:
  init_args: {architecture: hierarchical-deepcrack, options: {width: 16}}
