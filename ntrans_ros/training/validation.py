"""Scoring a network on held-back scenes, and calibrating its uncertainty there."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import Dataset

from ntrans_ros.model.network import NTransNet
from ntrans_ros.model.settling import settle, with_tails
from ntrans_ros.training.colour_only import View, Views
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.data import TrainingData, generate_scenes
from ntrans_ros.training.losses import frame_means
from ntrans_ros.training.samples import Mix, Samples
from ntrans_ros.training.simulation import Simulation
from ntrans_ros.training.targets import Sample, map_tensors, on_device
from ntrans_ros.training.workers import made_by_workers

_WITHIN_TWO_SIGMA = 0.95
_BATCH = 10
_SEED = 9  # the same samples in every run, so that runs can be compared
_FIRST_RENDERED = 2**40  # a seed that training never reaches


class _Answer(NamedTuple):
    """In metres."""

    depth: Tensor
    error: Tensor
    truth: Tensor
    scored: Tensor


class _Score(NamedTuple):
    rmse: float
    rel: float
    sigma_per_error: float


class Validation:
    """Fixed samples of four kinds: sparse, with holes, from faulty sensors, and colour alone."""

    def __init__(self, data: TrainingData, config: TrainingConfig) -> None:
        scenes = [scene for scenes in data.validation for scene in scenes]
        rendered = generate_scenes(config.generated_scenes // 30, _FIRST_RENDERED, scenes, config.workers)
        simulation = Simulation([*data.validation, rendered], _SEED)

        def fixed(source: Dataset[Sample] | Views) -> list[Sample | View]:
            numbers = range(config.validation_samples)
            loader = made_by_workers(source, _BATCH, config.workers, sampler=numbers)
            return [map_tensors(torch.clone, batch) for batch in loader]  # out of the workers' shared memory

        def samples(crop: tuple[int, int], mix: Mix) -> list[Sample | View]:
            return fixed(Samples(scenes, data.hole_patterns, simulation, crop=crop, mix=mix, seed=_SEED))

        self._sparse = samples((304, 224), Mix(sparse_share=1, plain_share=0.5))
        self._holes = samples((208, 160), Mix(plain_share=0.5))
        self._sensors = samples((144, 112), Mix(sensor_share=1))
        self._views = fixed(Views(data.validation, _SEED))

    @torch.no_grad()
    def score_and_calibrate(self, network: NTransNet) -> dict[str, float]:
        """Also sets the network's scales of uncertainty, so that 95% of these errors lie within two sigma."""
        sparse, holes, sensors, colour = (
            _score(_answer(network, sample, holes_only=samples is not self._sensors) for sample in samples)
            for samples in (self._sparse, self._holes, self._sensors, self._views)
        )
        network.sigma_per_error.fill_(sum(score.sigma_per_error for score in (sparse, holes, sensors)) / 3)
        network.colour_only.sigma_per_error.fill_(colour.sigma_per_error)
        return {
            "sparse_rmse": sparse.rmse,
            "sparse_rel": sparse.rel,
            "holes_rmse": holes.rmse,
            "holes_rel": holes.rel,
            "repair_rel": sensors.rel,
            "colour_only_rel": colour.rel,
        }


def _answer(network: NTransNet, sample: Sample | View, *, holes_only: bool) -> _Answer:
    sample = on_device(sample, network.sigma_per_error.device)
    if isinstance(sample, View):
        log_depth, log_error = network.from_colour(sample.colour)
        return _Answer(log_depth.exp(), (log_depth + log_error).exp(), sample.truth.exp(), sample.weight > 0)
    prediction = network(sample.cells)
    assert prediction.rules is not None
    settled = settle(prediction.log_depth, prediction.rules, sample.cells, sample.pixels)
    scored = (sample.truth > 0) & (sample.pixels.depth == 0) if holes_only else sample.truth > 0
    return _Answer(settled.depth, with_tails(settled.error, settled.depth), sample.truth, scored)


def _score(answers: Iterable[_Answer]) -> _Score:
    scores: list[Tensor] = []
    surprises: list[Tensor] = []
    frames = (frame for answer in answers for frame in zip(*(part[:, None] for part in answer), strict=True))
    for depth, expected, truth, scored in frames:
        if not scored.any():
            continue
        error = (depth - truth).abs()
        relative = error / truth.clamp_min(1e-3)
        scores.append(torch.cat([frame_means(error.square(), scored).sqrt(), frame_means(relative, scored)]))
        surprise = (error / expected)[scored]
        surprises.append(surprise[torch.linspace(0, len(surprise) - 1, 2000).long()])  # each frame counts equally
    rmse, rel = torch.stack(scores).mean(dim=0).tolist()
    return _Score(rmse, rel, float(torch.cat(surprises).quantile(_WITHIN_TWO_SIGMA)) / 2)
