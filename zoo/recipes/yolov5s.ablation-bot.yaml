extends: bases/ablation.yaml
model:
  init_args: {options: {bot: true}}
