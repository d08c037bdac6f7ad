# Trains without the Czech frames, so that they show how the detector does on a vehicle camera that it has never seen.
extends: crackdet-s.rdd2022
data:
  init_args: {countries: [China_Drone, China_MotorBike, India], steps_per_epoch: 4000}
trainer:
  max_steps: 4000
