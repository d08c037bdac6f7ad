# A run with more crack-free surfaces, and more weight on what vouches for a false crack.
extends: cracknet-s.third
start_from: runs/cracknet-s.third
seed_everything: 6
model:
  init_args:
    options: {vouch_level: 0.98, vouch_reach: 7}
    overview: 0.95
    learning_rate: 9.0e-4
    frozen_norms: 1
    loss: {class_path: zoo.segmentation.CrackLoss, init_args: {strongest_cell: 0.4}}
data:
  init_args:
    sources:
      - {name: deepcrack, weight: 0.28, scale: [0.3, 3.4]}
      - {name: crack500, weight: 0.26, scale: [0.25, 1.4]}
      - {name: noncrack, weight: 0.20, scale: [0.5, 3.0]}
      - {name: cracksc, weight: 0.12, scale: [0.6, 2.0]}
      - {name: shadow-crack, weight: 0.08, scale: [0.5, 2.0]}
      - {name: rdd2022, weight: 0.06, scale: [0.7, 2.0]}
    steps_per_epoch: 6000
trainer:
  max_steps: 6000
