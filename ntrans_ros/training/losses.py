"""The training objective. Every loss is a mean per frame, then over frames, as the scores are."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.decoder import Bins
from ntrans_ros.model.layers import box_mean, dilate, erode, is_positive, pool_known
from ntrans_ros.model.network import Prediction
from ntrans_ros.model.settling import density, settle
from ntrans_ros.training.targets import Sample

_ALPHA = 0.75
_GAMMA = 2
_TEXTURE = 0.02  # a morphological gradient of log depth below this is slope or noise, not an edge
_FINE = 0.002  # of the depth
_HIGHEST_STAKES = 0.45  # in log depth; a choice across a larger jump teaches no more
_LEAST_HOLES = 0.35  # of a frame
_TOO_FAR = 1.25  # a choice that is too far erases an obstacle, so it costs this much more than one that is too near


@dataclass
class LossWeights:
    """Each term's weight, beside 1 for the relative error of the final depth."""

    rmse: float = 1.0
    coarse: float = 0.15
    ordinal: float = 0.001
    edge: float = 0.1
    uncertainty: float = 0.004
    doubt: float = 0.25
    choices: float = 0.3
    slope: float = 3.0
    fine: float = 0.003


def frame_means(values: Tensor, weight: Tensor) -> Tensor:
    """Each frame's weighted mean."""
    return (values * weight).sum(dim=(1, 2, 3)) / weight.sum(dim=(1, 2, 3)).clamp_min(1)


def relative_error(log_ratio: Tensor) -> Tensor:
    """REL from the log of depth over truth. Past 170% it grows as the log, so that outliers do not rule a batch."""
    return log_ratio.clamp_max(1).expm1().abs() + (log_ratio - 1).clamp_min(0)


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


def depth_loss(log_depth: Tensor, truth: Tensor, weight: Tensor, rmse_weight: Tensor | float = 1.0) -> Tensor:
    """Relative error, plus RMSE over the mean depth by each frame's `rmse_weight`.

    In a hole the median of the possibilities keeps edges sharp; between scattered points the mean is safer.
    """
    depth, true_depth = log_depth.exp(), truth.exp()
    rmse = (frame_means((depth - true_depth).square(), weight) + 1e-8).sqrt()
    relative_rmse = rmse / frame_means(true_depth, weight).clamp_min(0.1)
    return (frame_means((log_depth - truth).abs(), weight) + rmse_weight * relative_rmse).mean()


def slope_loss(log_depth: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """The error of the slopes on smooth surfaces, which is the error of their normals."""
    total = log_depth.new_zeros(())
    for axis in (2, 3):
        true_slope = truth.diff(dim=axis)
        smooth = (true_slope.abs() < _TEXTURE) * weight.narrow(axis, 1, true_slope.shape[axis])
        error = (log_depth.diff(dim=axis) - true_slope.nan_to_num()).abs().clamp_max(_TEXTURE)
        total = total + (error * smooth).mean()
    return total


def laplace_loss(log_error: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    """Negative log likelihood of the errors. It trains the uncertainty, and does not excuse the depth."""
    return frame_means(error.detach().abs() * torch.exp(-log_error) + log_error, weight).mean()


def coverage_loss(log_error: Tensor, error: Tensor, weight: Tensor) -> Tensor:
    """A pinball loss that asks for 95% of the errors within three expected errors, as a Laplace distribution has."""
    excess = torch.log(error.detach().abs() + 1e-4) - log_error - math.log(3)
    return frame_means(torch.maximum(0.95 * excess, -0.05 * excess), weight).mean()


def training_losses(prediction: Prediction, sample: Sample, shares: LossWeights) -> dict[str, Tensor]:
    """The objective's weighted terms."""
    softness = 1 - density(sample.cells).flatten()
    terms = _cell_losses(prediction, sample, shares.rmse * softness)
    terms |= _pixel_losses(prediction, sample, shares.rmse * softness, 1 - softness)
    return {name: getattr(shares, name, 1) * term for name, term in terms.items()}


def _cell_losses(prediction: Prediction, sample: Sample, rmse_weight: Tensor) -> dict[str, Tensor]:
    truth, weight = sample.cell_truth - prediction.level, sample.cell_weight
    log_depth, plain_truth = prediction.log_depth - prediction.level, truth.nan_to_num()
    coarse, ordinal = 2 * depth_loss(log_depth, plain_truth, weight, rmse_weight), truth.new_zeros(())
    for stage in prediction.stages:
        stage_truth, stage_weight = pool_known(plain_truth, weight, truth.shape[2] // stage.depth.shape[2])
        coarse = coarse + depth_loss(stage.depth, stage_truth, stage_weight, rmse_weight)
        if stage.bins is not None:
            ordinal = ordinal + _bins_loss(stage.bins, stage_truth, stage_weight)
    assert prediction.soundness is not None
    entropy = functional.binary_cross_entropy_with_logits(
        prediction.soundness, sample.soundness.nan_to_num(), reduction="none"
    )
    # A lone reading speaks for all the hole around it.
    reach = 1 / (box_mean(sample.cells.coverage, 5) + 0.15)
    return {
        "coarse": coarse,
        "ordinal": ordinal,
        "edge": edge_loss(log_depth, truth, weight),
        "slope": slope_loss(log_depth, truth, sample.cells.coverage),
        "doubt": frame_means(entropy, reach * ~sample.soundness.isnan()).mean(),
    }


def _pixel_losses(prediction: Prediction, sample: Sample, rmse_weight: Tensor, sharpness: Tensor) -> dict[str, Tensor]:
    assert prediction.rules is not None
    pixels, known = sample.pixels, is_positive(sample.truth)
    settled = settle(prediction.log_depth, prediction.rules, sample.cells, pixels)
    truth = torch.where(sample.truth > 0, sample.truth, settled.depth.detach())
    error = torch.log(settled.depth / truth)
    # A frame counts by its holes, as its score does; its readings add to that.
    holes = (known * (1 - pixels.known)).mean(dim=(1, 2, 3), keepdim=True)
    weight = known / holes.clamp_min(_LEAST_HOLES)

    def cost(depth: Tensor) -> Tensor:
        return relative_error(torch.log(depth / truth)) * torch.where(depth > truth, _TOO_FAR, 1)

    def choice(logit: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """Cross-entropy for taking the second, weighted by what hangs on it."""
        excess = (torch.log(first / second).abs() / _HIGHEST_STAKES).clamp_min(1)
        gain = ((cost(first) - cost(second)) / excess).detach()
        return gain.abs() * functional.softplus(-gain.sign() * logit)

    reading = torch.where(pixels.depth > 0, pixels.depth, settled.surface)
    choices = choice(settled.side, settled.near, settled.far) + choice(settled.keep, settled.surface, reading)
    rmse = (frame_means((settled.depth - truth).square(), known) + 1e-8).sqrt() / frame_means(truth, known).clamp_min(
        0.1
    )
    # A concave term makes small errors count, and prefers one side of an edge to the air between.
    concave = (torch.log1p(error.abs() / _FINE) * weight).mean(dim=(1, 2, 3))
    log_error = torch.log(settled.error / settled.depth.detach())
    evenly = known * (1 + 2 * (1 - pixels.known))
    return {
        "depth": (relative_error(error) * weight).mean() + (rmse_weight * rmse).mean(),
        "fine": (sharpness * concave).mean(),
        "choices": (choices * weight).mean(),
        "uncertainty": laplace_loss(log_error, error, evenly) + 8 * coverage_loss(log_error, error, evenly),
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
