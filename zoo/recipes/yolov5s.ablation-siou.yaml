extends: bases/ablation.yaml
model:
  init_args: {options: {depthwise: true, bot: true, simam: true, iou: siou}}
