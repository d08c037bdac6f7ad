# A run on larger crops, which ends with the statistics of batch norm fixed.
extends: cracknet-s.second
start_from: runs/cracknet-s.second
seed_everything: 4
model:
  init_args: {learning_rate: 1.6e-3, frozen_norms: 0.3}
data:
  init_args:
    sources:
      - {name: deepcrack, weight: 0.30, scale: [0.3, 3.4]}
      - {name: crack500, weight: 0.29, scale: [0.25, 1.4]}
      - {name: noncrack, weight: 0.13, scale: [0.6, 4.0]}
      - {name: cracksc, weight: 0.14, scale: [0.6, 2.0]}
      - {name: shadow-crack, weight: 0.09, scale: [0.5, 2.0]}
      - {name: rdd2022, weight: 0.05, scale: [0.7, 2.0]}
    augmentation: {dapples: 0.06, dim: 0.1, paint: 0.1}
    crop_size: 256
    steps_per_epoch: 3000
trainer:
  max_steps: 9000
