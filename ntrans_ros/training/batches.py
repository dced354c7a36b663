"""The stream of batches that a run learns from."""

import math
import sys
from collections.abc import Iterator
from itertools import count

from torch.utils.data import Dataset

from ntrans_ros.training.cluster import Cluster
from ntrans_ros.training.colour_only import View, Views
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.data import TrainingData, generate_scenes
from ntrans_ros.training.pool import pooled_batches
from ntrans_ros.training.samples import Samples
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.targets import Sample
from ntrans_ros.training.workers import made_by_workers

_SAMPLES_PER_STEP = 1024  # each step owns this many sample numbers, so a later stretch repeats none
_REAL_PER_RENDERED = 4  # rendered rooms teach faults and edges, but not what real things look like
_RENDERED_VIEWS = 150


def batches(data: TrainingData, config: TrainingConfig, cluster: Cluster, first_step: int) -> Iterator[Sample | View]:
    """Samples for the completion, and now and then views for the colour-only head."""
    first_number = (first_step * cluster.size + cluster.rank) * _SAMPLES_PER_STEP
    real = data.scenes()
    rendered = generate_scenes(config.generated_scenes, first_number, real, config.workers)
    scenes = real * max(1, math.ceil(_REAL_PER_RENDERED * len(rendered) / len(real))) + rendered
    simulation = Simulation([*data.training, rendered], config.seed)
    crop = config.crop[0], config.crop[1]
    samples = Samples(scenes, data.hole_patterns, simulation, crop=crop, mix=config.mix(), seed=config.seed)

    def in_order(source: Dataset[Sample] | Views, workers: int) -> Iterator[Sample | View]:
        numbers = range(first_number + cluster.rank, sys.maxsize, cluster.size)
        pinned = cluster.device.type == "cuda"
        return iter(made_by_workers(source, config.batch, workers, sampler=numbers, pin_memory=pinned))

    views = in_order(Views([*data.training, rendered[:_RENDERED_VIEWS]], config.seed), min(config.workers, 2))
    crops: Iterator[Sample | View]
    if config.pool:
        # A pool takes its numbers one after another, so each process needs a range far from the others'.
        start = first_number + cluster.rank * 2**40
        crops = pooled_batches(
            samples, start, cluster.device, size=config.pool, batch=config.batch, workers=config.workers
        )
    else:
        crops = in_order(samples, config.workers)
    share = config.colour_only_share
    # Every process takes the same kind at a step.
    return (next(views if int((step + 1) * share) > int(step * share) else crops) for step in count())
