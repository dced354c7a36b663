"""The training loop."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import cv2
import torch
from tqdm import tqdm

from ntrans_ros.errors import NTransError
from ntrans_ros.inference.device import choose_device
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import load_weights
from ntrans_ros.training.average import Average
from ntrans_ros.training.batches import batches
from ntrans_ros.training.cluster import Cluster, join_cluster
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.data import TrainingData, load_data
from ntrans_ros.training.pretrained import load_imagenet_weights
from ntrans_ros.training.run_folder import RunFolder
from ntrans_ros.training.step import learner
from ntrans_ros.training.validation import Validation

_WARM_UP_STEPS = 100
_LOGGED_SECONDS = 30
_MOST_SETBACKS = 20  # between two checkpoints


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
    network.to(cluster.device).train()
    learn = learner(network, config, cluster)
    average, validation = Average(network), Validation(data, config)

    def checkpoint(minutes: float, losses: dict[str, float]) -> None:
        if cluster.rank:
            return
        scores = validation.score_and_calibrate(average.network)
        run.save(average.network, {"steps": steps, "minutes": minutes, **scores, **losses})
        tqdm.write(f"step {steps}: " + ", ".join(f"{name} {value:.4f}" for name, value in scores.items()), sys.stderr)

    minutes = saved_at = cluster.mean(run.minutes_done)  # every process has read the folder before one writes to it
    if not run.history:
        checkpoint(0.0, {})  # fine-tuning has to beat its starting point
    first_step, run_start = steps, steps - run.steps_done
    losses: dict[str, list[float]] = {}
    spent = config.share_spent(minutes, run.steps_done)
    stream = batches(data, config, cluster, first_step)
    batch, setbacks = next(stream), 0
    layout = "{l_bar}{bar}| {remaining} left{postfix}"
    # In a log, the bar is redrawn seldom and each time on a line of its own.
    interval, layout = (0.1, layout) if sys.stderr.isatty() else (_LOGGED_SECONDS, layout + "\n")
    with tqdm(
        total=1, initial=spent, bar_format=layout, mininterval=interval, miniters=0, disable=cluster.rank > 0
    ) as bar:
        while spent < 1:
            started = time.monotonic()
            schedule = min((steps - first_step + 1) / _WARM_UP_STEPS, 1 - spent)
            terms = learn(batch, config.learning_rate * schedule)
            batch = next(stream)  # while a GPU is busy with the step
            values = torch.stack(list(terms.values())).tolist()
            if math.isfinite(sum(values)):
                average.update()
                for name, value in zip(terms, values, strict=True):
                    losses.setdefault(name, []).append(value)
            else:
                setbacks += 1
                _set_back(average, steps, setbacks)
            if steps > first_step:  # the first step compiles and starts the workers, which is not training time
                minutes += cluster.mean(time.monotonic() - started) / 60
            steps += 1
            spent = config.share_spent(minutes, steps - run_start)
            bar.set_postfix(step=steps, refresh=False)
            bar.update(spent - bar.n)
            if spent == 1 or minutes >= saved_at + config.checkpoint_minutes:
                checkpoint(minutes, {f"loss_{name}": fmean(values) for name, values in losses.items()})
                saved_at, losses, setbacks = minutes, {}, 0


def _set_back(average: Average, step: int, setbacks: int) -> None:
    """One bad batch must not end a long run."""
    if setbacks > _MOST_SETBACKS:
        raise NTransError("training diverged; the last checkpoint is kept: run again with a lower learning_rate")
    tqdm.write(f"step {step}: the loss is not finite, so the weights go back to their running average", sys.stderr)
    average.restore()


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
