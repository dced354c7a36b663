"""Scoring a network on held-back scenes, and calibrating its uncertainty there."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import default_collate

from ntrans_ros.model.network import NTransNet
from ntrans_ros.training.colour_only import View, Views
from ntrans_ros.training.data import TrainingData
from ntrans_ros.training.losses import frame_means
from ntrans_ros.training.samples import Sample, Samples

_WITHIN_TWO_SIGMA = 0.95
_SEED = 9  # the same samples in every run, so that runs can be compared


class _Answer(NamedTuple):
    log_depth: Tensor
    log_error: Tensor
    truth: Tensor
    weight: Tensor


class Validation:
    """Fixed samples of whole frames: sparse ones, ones with holes, and colour alone."""

    def __init__(self, data: TrainingData, count: int) -> None:
        samples = partial(Samples, data.validation, data.hole_patterns, seed=_SEED)
        sources = samples(crop=(320, 240), sparse_share=1), samples(crop=(224, 160), sparse_share=0)
        self._sets = [
            [default_collate([source[index]]) for index in range(count)]
            for source in (*sources, Views(data.validation, _SEED))
        ]

    @torch.no_grad()
    def score_and_calibrate(self, network: NTransNet) -> dict[str, float]:
        """Also sets the network's scales of uncertainty, so that 95% of these errors lie within two sigma."""
        (sparse_rmse, sparse_rel, sparse_scale), (holes_rmse, holes_rel, holes_scale), (_, colour_rel, colour_scale) = (
            _score(_answer(network, sample) for sample in samples if sample.weight.any()) for samples in self._sets
        )
        network.sigma_per_error.fill_((sparse_scale + holes_scale) / 2)
        network.colour_only.sigma_per_error.fill_(colour_scale)
        sparse = {"sparse_rmse": sparse_rmse, "sparse_rel": sparse_rel}
        return sparse | {"holes_rmse": holes_rmse, "holes_rel": holes_rel, "colour_only_rel": colour_rel}


def _answer(network: NTransNet, sample: Sample | View) -> _Answer:
    *inputs, truth, weight = (tensor.to(network.sigma_per_error.device) for tensor in sample)
    log_depth, log_error = (network.from_colour if isinstance(sample, View) else network)(*inputs)[:2]
    return _Answer(log_depth, log_error, truth, weight)


def _score(answers: Iterable[_Answer]) -> tuple[float, float, float]:
    scores: list[Tensor] = []
    surprises: list[Tensor] = []
    for log_depth, log_error, truth, weight in answers:
        depth, true_depth = log_depth.exp(), truth.nan_to_num().exp()
        error = (depth - true_depth).abs()
        scores.append(torch.cat([frame_means(error.square(), weight).sqrt(), frame_means(error / true_depth, weight)]))
        surprise = (error / (depth * log_error.exp()))[weight > 0]
        surprises.append(surprise[torch.linspace(0, len(surprise) - 1, 2000).long()])  # each frame counts equally
    rmse, rel = torch.stack(scores).mean(dim=0).tolist()
    return rmse, rel, float(torch.cat(surprises).quantile(_WITHIN_TWO_SIGMA)) / 2
