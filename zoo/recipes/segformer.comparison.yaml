extends: bases/comparison.yaml
model:
  init_args: {architecture: segformer, options: {encoder: mit_b0}}
