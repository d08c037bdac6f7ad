# A gentler run, with pale cracks too.
extends: cracknet-s.first
start_from: runs/cracknet-s.first
seed_everything: 2
model:
  init_args:
    options: {vouch_level: 0.96, vouch_reach: 7}
    overview: 0.9
    learning_rate: 1.4e-3
data:
  init_args:
    sources:
      - {name: deepcrack, weight: 0.31, scale: [0.35, 3.4]}
      - {name: crack500, weight: 0.23, scale: [0.26, 1.4]}
      - {name: noncrack, weight: 0.16, scale: [0.6, 4.0]}
      - {name: cracksc, weight: 0.16, scale: [0.7, 2.0]}
      - {name: shadow-crack, weight: 0.09, scale: [0.5, 2.0]}
      - {name: rdd2022, weight: 0.05, scale: [0.7, 2.0]}
    augmentation: {silt: 0.07}
    steps_per_epoch: 3000
trainer:
  max_steps: 3000
