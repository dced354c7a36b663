"""The training loop."""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean

import cv2
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader
from tqdm import tqdm

from ntrans_ros.inference.device import choose_device
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import load_weights
from ntrans_ros.training.cluster import Cluster, join_cluster
from ntrans_ros.training.colour_only import View, Views
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.data import TrainingData, generate_scenes, load_data
from ntrans_ros.training.pretrained import load_imagenet_weights
from ntrans_ros.training.run_folder import RunFolder
from ntrans_ros.training.samples import Samples
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.step import learner
from ntrans_ros.training.targets import Sample
from ntrans_ros.training.validation import Validation

_WARM_UP_STEPS = 100
_AVERAGED_STEPS = 200
_LOGGED_SECONDS = 30
_SAMPLES_PER_STEP = 1024  # each step owns this many sample numbers, so a later stretch repeats none


def train(folders: Sequence[Path], out: Path, config: TrainingConfig, depth_scale: float | None = None) -> RunFolder:
    """Train until the budget is spent, going on from the last checkpoint in `out` if there is one."""
    device, reason = choose_device(config.device)
    print(f"training on {device}, because {reason}", file=sys.stderr)
    torch.set_num_threads(config.threads)
    cv2.setNumThreads(1)
    torch.manual_seed(config.seed)
    with join_cluster(torch.device(device)) as cluster:
        data, run = load_data(folders, config.validation_share, depth_scale), RunFolder(out)
        if config.share_spent(run.minutes_done, run.steps_done) < 1:
            _train(data, run, config, cluster)
    return run


def _train(data: TrainingData, run: RunFolder, config: TrainingConfig, cluster: Cluster) -> None:
    network, steps = load_weights(run.last) if run.history else _starting_point(config)
    network = _with_repair(network)
    network.to(cluster.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=_update_average, use_buffers=True).eval()
    validation = Validation(data, config)
    learn = learner(network, config, cluster)

    def checkpoint(minutes: float, losses: dict[str, float]) -> None:
        if cluster.rank:
            return
        averaged = average.module
        assert isinstance(averaged, NTransNet)
        scores = validation.score_and_calibrate(averaged)
        run.save(averaged, {"steps": steps, "minutes": minutes, **scores, **losses})
        tqdm.write(f"step {steps}: " + ", ".join(f"{name} {value:.4f}" for name, value in scores.items()), sys.stderr)

    minutes = saved_at = cluster.mean(run.minutes_done)  # every process has read the folder before one writes to it
    if not run.history:
        checkpoint(0.0, {})  # fine-tuning has to beat its starting point
    first_step, run_start = steps, steps - run.steps_done
    losses: dict[str, list[float]] = {}
    spent = config.share_spent(minutes, run.steps_done)
    batches = _batches(data, config, cluster, first_step)
    layout = "{l_bar}{bar}| {remaining} left{postfix}"
    # In a log, the bar is redrawn seldom and each time on a line of its own.
    interval, layout = (0.1, layout) if sys.stderr.isatty() else (_LOGGED_SECONDS, layout + "\n")
    with tqdm(
        total=1, initial=spent, bar_format=layout, mininterval=interval, miniters=0, disable=cluster.rank > 0
    ) as bar:
        while spent < 1:
            started = time.monotonic()
            schedule = min((steps - first_step + 1) / _WARM_UP_STEPS, 1 - spent)
            for name, value in learn(next(batches), config.learning_rate * schedule).items():
                losses.setdefault(name, []).append(value)
            average.update_parameters(network)
            if steps > first_step:  # the first step compiles and starts the workers, which is not training time
                minutes += cluster.mean(time.monotonic() - started) / 60
            steps += 1
            spent = config.share_spent(minutes, steps - run_start)
            bar.set_postfix(step=steps, refresh=False)
            bar.update(spent - bar.n)
            if spent == 1 or minutes >= saved_at + config.checkpoint_minutes:
                checkpoint(minutes, {f"loss_{name}": fmean(values) for name, values in losses.items()})
                saved_at, losses = minutes, {}


def _starting_point(config: TrainingConfig) -> tuple[NTransNet, int]:
    if config.start_from != "imagenet":
        return load_weights(SHIPPED_WEIGHTS if config.start_from == "shipped" else Path(config.start_from))
    network = NTransNet(config.architecture)
    load_imagenet_weights(network.encoder.colour)
    return network, 0


def _with_repair(network: NTransNet) -> NTransNet:
    """A network that only fills holes gains the repair's parts, untrained."""
    if network.architecture.repair:
        return network
    cells = {"dense_cells": Architecture.dense_cells, "sparse_cells": Architecture.sparse_cells}
    whole = NTransNet(replace(network.architecture, repair=True, **cells))  # type: ignore[arg-type]
    whole.load_state_dict(network.state_dict(), strict=False)
    return whole


def _batches(data: TrainingData, config: TrainingConfig, cluster: Cluster, first_step: int) -> Iterator[Sample | View]:
    first_number = (first_step * cluster.size + cluster.rank) * _SAMPLES_PER_STEP
    rendered = generate_scenes(config.generated_scenes, first_number, cluster.device, data.scenes())
    simulation = Simulation([*data.training, rendered], config.seed)
    crop = config.crop[0], config.crop[1]
    # Rendered rooms teach faults and edges, but not what real things look like, so only a few have holes to fill.
    scenes = [*data.scenes(), *rendered[: len(data.scenes()) // 8]]
    samples = Samples(scenes, data.hole_patterns, simulation, crop=crop, mix=config.mix(), seed=config.seed)
    numbers = range(first_number + cluster.rank, sys.maxsize, cluster.size)
    pinned = cluster.device.type == "cuda"
    crops, views = (
        iter(DataLoader(source, config.batch, sampler=numbers, num_workers=config.workers, pin_memory=pinned))
        for source in (samples, Views([*data.training, rendered[:50]], config.seed))
    )
    share = config.colour_only_share
    # Every process takes the same kind at a step.
    return (next(views if int((step + 1) * share) > int(step * share) else crops) for step in count())


@torch.no_grad()
def _update_average(averaged: Sequence[Tensor], current: Sequence[Tensor], updates: Tensor | int) -> None:
    weight = max(1 / (int(updates) + 1), 1 / _AVERAGED_STEPS)
    for mean, value in zip(averaged, current, strict=True):
        mean.lerp_(value, weight) if mean.is_floating_point() else mean.copy_(value)
