extends: bases/ablation.yaml
model:
  init_args: {options: {iou: ciou}}
