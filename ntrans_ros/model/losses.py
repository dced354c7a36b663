"""The training objective. Every loss is a mean per frame, then over frames, as the scores are."""

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.decoder import Ordinal
from ntrans_ros.model.layers import dilate, erode, pool_known
from ntrans_ros.model.network import Prediction

_ALPHA = 0.75
_GAMMA = 2
_TEXTURE = 0.02  # a morphological gradient of log depth below this is slope or noise, not an edge


def frame_means(values: Tensor, weight: Tensor) -> Tensor:
    """Each frame's weighted mean."""
    return (values * weight).sum(dim=(1, 2, 3)) / weight.sum(dim=(1, 2, 3)).clamp_min(1)


def ordinal_focal_loss(logits: Tensor, target: Tensor) -> Tensor:
    """The paper's L_o for each pixel, summed over the K bins."""
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    # Where the target is 0, |q - u| is the paper's u, so the two cases differ only in alpha.
    focus = torch.where(target > 0, _ALPHA, 1 - _ALPHA) * (target - logits.sigmoid()).abs() ** _GAMMA
    return (focus * entropy).sum(dim=1, keepdim=True)


def morphological_edges(log_depth: Tensor) -> Tensor:
    """Dilation minus erosion, with weak responses suppressed."""
    return (dilate(log_depth) - erode(log_depth) - _TEXTURE).clamp_min(0)


def edge_loss(log_depth: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """The paper's L_e, over weighted pixels whose whole neighbourhood has a truth. `truth` is NaN where unknown."""
    difference = (morphological_edges(log_depth) - morphological_edges(truth.nan_to_num())).abs()
    return frame_means(difference, weight * (1 - dilate(truth.isnan().float()))).mean()


def depth_loss(log_depth: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """Relative error, plus RMSE over the mean depth to the extent that the frame is empty.

    In a hole the median of the possibilities keeps edges sharp; between scattered points the mean is safer.
    """
    depth, true_depth = log_depth.exp(), truth.exp()
    rmse = (frame_means((depth - true_depth).square(), weight) + 1e-8).sqrt()
    relative_rmse = rmse / frame_means(true_depth, weight).clamp_min(0.1)
    return (frame_means((log_depth - truth).abs(), weight) + weight.mean(dim=(1, 2, 3)) * relative_rmse).mean()


def laplace_loss(log_error: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    """Negative log likelihood of the errors. It trains the uncertainty, and does not excuse the depth."""
    return frame_means(error.detach().abs() * torch.exp(-log_error) + log_error, weight).mean()


def training_losses(prediction: Prediction, truth: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """The weighted terms of the objective. `truth` is log depth, NaN where unknown; `weight` marks what was hidden."""
    truth = truth - prediction.level
    log_depth, plain_truth = prediction.log_depth - prediction.level, truth.nan_to_num()
    coarse, ordinal = [], []
    for stage in prediction.stages:
        stage_truth, stage_weight = pool_known(plain_truth, weight, truth.shape[2] // stage.depth.shape[2])
        coarse.append(depth_loss(stage.depth, stage_truth, stage_weight))
        if stage.ordinal is not None:
            ordinal.append(_ordinal_term(stage.ordinal, stage_truth, stage_weight))
    return {
        "depth": depth_loss(log_depth, plain_truth, weight),
        "coarse": 0.15 * torch.stack(coarse).sum(),
        "ordinal": 0.001 * torch.stack(ordinal).sum(),
        "edge": 0.1 * edge_loss(log_depth, truth, weight),
        "uncertainty": 0.004 * laplace_loss(prediction.log_error, log_depth - plain_truth, weight),
    }


def _ordinal_term(ordinal: Ordinal, truth: Tensor, weight: Tensor) -> Tensor:
    # Neighbouring cells teach nearly the same, and each costs K entries.
    offset, logits, weight = (t[:, :, ::2, ::2] for t in (truth - ordinal.centre.detach(), ordinal.logits, weight))
    return frame_means(ordinal_focal_loss(logits, ordinal.scale.encode(offset)), weight).mean()
