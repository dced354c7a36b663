# A further stretch for the shipped weights on one large GPU with 16 cores, for `ntrans train --config`. It is untried there.
# docs/training.md describes each setting, and docs/model-card.md names the data.
minutes: 21
learning_rate: 0.0015
batch: 32
sparse_share: 0.27
sensor_share: 0.38
plain_share: 0.3
removal_share: 0.15
colour_only_share: 0.03
generated_scenes: 1000
losses: {rmse: 1.5, slope: 4, uncertainty: 0.006}
validation_samples: 200
checkpoint_minutes: 2
device: cuda
threads: 1
workers: 15
pool: 6000
compile: true
cuda_graph: true
