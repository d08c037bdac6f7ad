# The default model: a last, long run, with weathered surfaces among the look-alikes, and more pale cracks.
extends: cracknet-s.fourth
start_from: runs/cracknet-s.fourth
seed_everything: 8
model:
  init_args:
    options: {vouch_level: 0.99, vouch_reach: 7}
    learning_rate: 1.3e-3
data:
  init_args:
    sources:
      - {name: deepcrack, weight: 0.29, scale: [0.28, 3.4]}
      - {name: crack500, weight: 0.27, scale: [0.24, 1.4]}
      - {name: noncrack, weight: 0.17, scale: [0.5, 3.0]}
      - {name: cracksc, weight: 0.15, scale: [0.6, 2.0]}
      - {name: shadow-crack, weight: 0.08, scale: [0.5, 2.0]}
      - {name: rdd2022, weight: 0.04, scale: [0.7, 2.0]}
    augmentation: {weathering: 0.5, harsh: 0.4, drawn_cracks: 0.33, silt: 0.12}
    steps_per_epoch: 4000
trainer:
  max_steps: 16000
