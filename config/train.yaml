# Training from scratch on a CPU, for `ntrans train --config`. docs/training.md describes each setting.
start_from: imagenet
minutes: 78
learning_rate: 0.0018
threads: 1
workers: 1
half_precision: true
compile: true
