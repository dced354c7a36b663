"""The training objective. Every loss is a mean per frame, then over frames, as the scores are."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.decoder import Bins
from ntrans_ros.model.layers import dilate, erode, pool_known
from ntrans_ros.model.network import Prediction

_ALPHA = 0.75
_GAMMA = 2
_TEXTURE = 0.02  # a morphological gradient of log depth below this is slope or noise, not an edge


@dataclass
class LossWeights:
    """Each term's weight, beside 1 for the relative error of the final depth."""

    rmse: float = 1.0
    coarse: float = 0.15
    ordinal: float = 0.001
    edge: float = 0.1
    uncertainty: float = 0.004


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


def depth_loss(log_depth: Tensor, truth: Tensor, weight: Tensor, rmse_weight: float = 1.0) -> Tensor:
    """Relative error, plus RMSE over the mean depth to the extent that the frame is empty.

    In a hole the median of the possibilities keeps edges sharp; between scattered points the mean is safer.
    """
    depth, true_depth = log_depth.exp(), truth.exp()
    rmse = (frame_means((depth - true_depth).square(), weight) + 1e-8).sqrt()
    relative_rmse = rmse_weight * rmse / frame_means(true_depth, weight).clamp_min(0.1)
    return (frame_means((log_depth - truth).abs(), weight) + weight.mean(dim=(1, 2, 3)) * relative_rmse).mean()


def laplace_loss(log_error: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    """Negative log likelihood of the errors. It trains the uncertainty, and does not excuse the depth."""
    return frame_means(error.detach().abs() * torch.exp(-log_error) + log_error, weight).mean()


def training_losses(prediction: Prediction, truth: Tensor, weight: Tensor, shares: LossWeights) -> dict[str, Tensor]:
    """The objective's weighted terms. `truth` is log depth, NaN where unknown; `weight` marks what was hidden."""
    truth = truth - prediction.level
    log_depth, plain_truth = prediction.log_depth - prediction.level, truth.nan_to_num()
    coarse = ordinal = truth.new_zeros(())
    for stage in prediction.stages:
        stage_truth, stage_weight = pool_known(plain_truth, weight, truth.shape[2] // stage.depth.shape[2])
        coarse = coarse + depth_loss(stage.depth, stage_truth, stage_weight, shares.rmse)
        if stage.bins is not None:
            ordinal = ordinal + _bins_loss(stage.bins, stage_truth, stage_weight)
    return {
        "depth": depth_loss(log_depth, plain_truth, weight, shares.rmse),
        "coarse": shares.coarse * coarse,
        "ordinal": shares.ordinal * ordinal,
        "edge": shares.edge * edge_loss(log_depth, truth, weight),
        "uncertainty": shares.uncertainty * laplace_loss(prediction.log_error, log_depth - plain_truth, weight),
    }


def colour_only_loss(log_depth: Tensor, log_error: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """Relative error, the same after each frame's scale is forgiven, and the uncertainty's likelihood."""
    error = log_depth - truth
    shape_error = error - frame_means(error, weight).view(-1, 1, 1, 1)
    # A truth nearer than a fifth of the estimate would dominate the relative error.
    relative = error.clamp_max(1.6).expm1().abs()
    return frame_means(relative + 0.5 * shape_error.abs(), weight).mean() + 0.05 * laplace_loss(
        log_error, error, weight
    )


def _bins_loss(bins: Bins, truth: Tensor, weight: Tensor) -> Tensor:
    # Neighbouring cells teach nearly the same, and each costs K entries.
    offset, logits, weight = (t[:, :, ::2, ::2] for t in (truth - bins.centre.detach(), bins.logits, weight))
    if not bins.exclusive:
        return frame_means(ordinal_focal_loss(logits, bins.scale.encode(offset)), weight).mean()
    nearest = ((offset + bins.scale.span) / bins.scale.step).round().clamp(0, bins.scale.bins - 1).long()
    return frame_means(-logits.log_softmax(dim=1).gather(1, nearest), weight).mean()
