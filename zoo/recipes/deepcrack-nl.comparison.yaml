extends: bases/comparison.yaml
model:
  init_args: {architecture: deepcrack-nl, options: {width: 16}}
