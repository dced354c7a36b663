"""The training loop."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import DataLoader
from tqdm import tqdm

from ntrans_ros.errors import NTransError
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.losses import training_losses
from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.weights import SHIPPED_WEIGHTS, load_weights
from ntrans_ros.pipeline.device import choose_device
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.data import TrainingData, load_data
from ntrans_ros.training.optimiser import Optimiser
from ntrans_ros.training.pretrained import load_imagenet_weights
from ntrans_ros.training.run_folder import RunFolder
from ntrans_ros.training.samples import Sample, Samples
from ntrans_ros.training.validation import Validation

_WARM_UP_STEPS = 100
_AVERAGED_STEPS = 200
_SAMPLES_PER_STEP = 1024  # each step owns this many sample numbers, so a later stretch repeats none


def train(folders: Sequence[Path], out: Path, config: TrainingConfig) -> RunFolder:
    """Train until the time budget is spent, going on from the last checkpoint in `out` if there is one."""
    device, reason = choose_device(config.device)
    print(f"training on {device}, because {reason}", file=sys.stderr)
    torch.set_num_threads(config.threads)
    cv2.setNumThreads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(config.seed)
    data = load_data(folders, config.validation_share)
    run = RunFolder(out)
    network, steps = _starting_point(str(run.last) if run.history else config.start_from)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=_update_average, use_buffers=True).eval()
    validation = Validation(data, config.validation_samples)
    learn = learner(network, config, device)

    def checkpoint(minutes: float, losses: dict[str, float]) -> None:
        averaged = average.module
        assert isinstance(averaged, NTransNet)
        scores = validation.score_and_calibrate(averaged)
        run.save(averaged, {"steps": steps, "minutes": minutes, **scores, **losses})
        tqdm.write(f"step {steps}: " + ", ".join(f"{name} {value:.4f}" for name, value in scores.items()), sys.stderr)

    if not run.history:
        checkpoint(0.0, {})  # fine-tuning has to beat its starting point
    minutes, first_step, totals = run.minutes_done, steps, Counter[str]()
    batches = _batches(data, config, first_step)
    with tqdm(total=config.minutes, initial=minutes, bar_format="{l_bar}{bar}| {remaining} left{postfix}") as bar:
        while minutes < config.minutes:
            started = time.monotonic()
            schedule = min((steps - first_step + 1) / _WARM_UP_STEPS, 1 - minutes / config.minutes)
            losses = learn(next(batches), config.learning_rate * schedule)
            average.update_parameters(network)
            totals.update(losses)
            steps += 1
            # The first step compiles and starts the workers, which is not training time.
            minutes += (time.monotonic() - started) / 60 * (steps > first_step + 1)
            bar.set_postfix(step=steps, refresh=False)
            bar.update(min(minutes, config.minutes) - bar.n)
            if minutes >= min(run.minutes_done + config.checkpoint_minutes, config.minutes):
                count = steps - run.history[-1]["steps"]
                checkpoint(minutes, {f"loss_{name}": total / count for name, total in totals.items()})
                totals.clear()
    return run


def _starting_point(start_from: str) -> tuple[NTransNet, int]:
    if start_from != "imagenet":
        return load_weights(SHIPPED_WEIGHTS if start_from == "shipped" else Path(start_from))
    network = NTransNet(Architecture())
    load_imagenet_weights(network.encoder.colour)
    return network, 0


def _batches(data: TrainingData, config: TrainingConfig, first_step: int) -> Iterator[Sample]:
    crop = (config.crop[0], config.crop[1])
    samples = Samples(data.training, data.hole_patterns, crop=crop, sparse_share=config.sparse_share, seed=config.seed)
    numbers = range(first_step * _SAMPLES_PER_STEP, sys.maxsize)
    return iter(DataLoader(samples, config.batch, sampler=numbers, num_workers=config.workers))


def learner(
    network: NTransNet, config: TrainingConfig, device: torch.device
) -> Callable[[Sample, float], dict[str, float]]:
    """A function that takes one step at a learning rate, and returns the losses."""
    optimiser = Optimiser(network)

    def losses_of(batch: Sample) -> dict[str, Tensor]:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=config.half_precision):
            prediction = network(batch.colour, batch.log_depth, batch.coverage)
        return training_losses(prediction, batch.truth, batch.weight)

    compiled = torch.compile(losses_of, dynamic=False, disable=not config.compile)

    def learn(batch: Sample, learning_rate: float) -> dict[str, float]:
        losses = compiled(Sample(*(tensor.to(device) for tensor in batch)))
        terms = torch.stack(list(losses.values()))
        network.zero_grad()
        terms.sum().backward()  # type: ignore[no-untyped-call]
        if not terms.isfinite().all():
            raise NTransError("training diverged; the last checkpoint is kept: run again with a lower learning_rate")
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, foreach=True).isfinite():
            optimiser.step(learning_rate, torch.bfloat16 if config.half_precision else torch.float32)
        return dict(zip(losses, terms.tolist(), strict=True))

    return learn


@torch.no_grad()
def _update_average(averaged: Sequence[Tensor], current: Sequence[Tensor], count: Tensor | int) -> None:
    weight = max(1 / (int(count) + 1), 1 / _AVERAGED_STEPS)
    for mean, value in zip(averaged, current, strict=True):
        mean.lerp_(value, weight) if mean.is_floating_point() else mean.copy_(value)
