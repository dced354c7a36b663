# Training from scratch on a CPU, for `ntrans train --config`. docs/training.md describes each setting.
start_from: imagenet
minutes: 240
learning_rate: 0.0018
sparse_share: 0.55
losses: {rmse: 1.5}
validation_samples: 160
checkpoint_minutes: 10
threads: 1
workers: 1
half_precision: true
compile: true
