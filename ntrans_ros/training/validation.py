"""Scoring a network on held-back scenes, and calibrating its uncertainty there."""

import torch
from torch import Tensor
from torch.utils.data import default_collate

from ntrans_ros.model.losses import frame_means
from ntrans_ros.model.network import NTransNet
from ntrans_ros.training.data import TrainingData
from ntrans_ros.training.samples import Sample, Samples

_WITHIN_TWO_SIGMA = 0.95
_SEED = 9  # the same samples in every run, so that runs can be compared


class Validation:
    """Fixed samples of whole frames, half of them sparse and half with holes."""

    def __init__(self, data: TrainingData, count: int) -> None:
        self._sets: list[list[Sample]] = []
        for sparse_share, crop in ((1, (320, 240)), (0, (224, 160))):
            samples = Samples(data.validation, data.hole_patterns, crop=crop, sparse_share=sparse_share, seed=_SEED)
            self._sets.append([default_collate([samples[index]]) for index in range(count)])

    @torch.no_grad()
    def score_and_calibrate(self, network: NTransNet) -> dict[str, float]:
        """Also sets the network's scale of uncertainty, so that 95% of these errors lie within two sigma."""
        (sparse_rmse, sparse_rel, sparse_scale), (holes_rmse, holes_rel, holes_scale) = (
            _score(network, samples) for samples in self._sets
        )
        network.sigma_per_error.fill_((sparse_scale + holes_scale) / 2)
        return {"sparse_rmse": sparse_rmse, "sparse_rel": sparse_rel, "holes_rmse": holes_rmse, "holes_rel": holes_rel}


def _score(network: NTransNet, samples: list[Sample]) -> tuple[float, float, float]:
    scores: list[Tensor] = []
    surprises: list[Tensor] = []
    for sample in samples:
        colour, log_depth, coverage, truth, weight = (tensor.to(network.sigma_per_error.device) for tensor in sample)
        if not weight.any():
            continue
        prediction = network(colour, log_depth, coverage)
        depth, true_depth = prediction.log_depth.exp(), truth.nan_to_num().exp()
        error = (depth - true_depth).abs()
        scores.append(torch.cat([frame_means(error.square(), weight).sqrt(), frame_means(error / true_depth, weight)]))
        surprise = (error / (depth * prediction.log_error.exp()))[weight > 0]
        surprises.append(surprise[torch.linspace(0, len(surprise) - 1, 2000).long()])  # each frame counts equally
    rmse, rel = torch.stack(scores).mean(dim=0).tolist()
    return rmse, rel, float(torch.cat(surprises).quantile(_WITHIN_TWO_SIGMA)) / 2
