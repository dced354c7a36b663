# A further stretch of training for the shipped weights on one CPU core, for `ntrans train --config`.
# docs/training.md describes each setting, and docs/model-card.md names the data.
minutes: 120
learning_rate: 0.0004
batch: 8
sparse_share: 0.33
sensor_share: 0.3
plain_share: 0.5
removal_share: 0.15
colour_only_share: 0.03
generated_scenes: 600
losses: {rmse: 1.5, slope: 4, uncertainty: 0.006}
validation_samples: 60
checkpoint_minutes: 8
threads: 1
workers: 1
# Add `half_precision: true` on a CPU with AVX-512 BF16. On other CPUs it is many times slower.
compile: true
