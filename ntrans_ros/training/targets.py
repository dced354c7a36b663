"""A frame with its truth, as the network's inputs and what each of its parts should answer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ntrans_ros.model.cells import Cells, Pixels, split, summarise, to_planes
from ntrans_ros.model.layers import is_positive
from ntrans_ros.training.scene import Scene

_PLANES = 4  # of a cell's pixels, so that samples of any factor share a batch
_SOUND, _WRONG = 0.025, 0.055  # relative errors
_SOUND_WEIGHT = 0.1  # a cell that needs neither filling nor correcting teaches little


class Crop(NamedTuple):
    """What a sample is made from. It is a third of the sample's size, so it is what travels to a GPU."""

    rgb: Tensor
    raw: Tensor
    truth: Tensor
    planes: Tensor
    """Those of a cell's pixels that the losses look at."""


class Sample(NamedTuple):
    """Maps are of the cells' size."""

    cells: Cells
    pixels: Pixels
    truth: Tensor
    """Of the same planes as `pixels`, in metres, and 0 where unknown."""
    cell_truth: Tensor
    """The log of each cell's mean true depth, and NaN where unknown."""
    cell_weight: Tensor
    soundness: Tensor
    """From 0 to 1, for each cell's nearest and its farthest reading; NaN where unknown."""


def to_crop(scene: Scene, factor: int, random: Generator) -> Crop:
    """`scene.raw` is what the network is given. If the scene's depth is no truth, only hidden pixels count."""
    assert scene.raw is not None
    known_truth = scene.depth if scene.is_true else scene.depth * (scene.raw == 0)
    raw, truth = (torch.from_numpy(np.ascontiguousarray(image, np.float32)) for image in (scene.raw, known_truth))
    planes = np.resize(random.permutation(factor**2), _PLANES)
    return Crop(torch.from_numpy(scene.rgb), raw, truth, torch.from_numpy(planes))


def to_sample(crop: Crop, factor: int) -> Sample:
    """`to_samples` for a single crop."""
    sample: Sample = map_tensors(lambda part: part[0], to_samples(Crop(*(part[None] for part in crop)), factor))
    return sample


def to_samples(crops: Crop, factor: int) -> Sample:
    """A batch, on the device that its crops are on."""
    pixels = split(crops.rgb, crops.raw[:, None], factor)
    cells, truth = summarise(pixels), to_planes(crops.truth[..., None], factor)[:, 0]

    asked = is_positive(truth)
    error = (pixels.depth - truth).abs() / truth.clamp_min(1e-6)
    sound = ((_WRONG - error) / (_WRONG - _SOUND)).clamp(0, 1)
    cell_truth = torch.log(truth.sum(dim=1, keepdim=True) / asked.sum(dim=1, keepdim=True))
    cell_weight = (asked * (1 - (1 - _SOUND_WEIGHT) * sound)).mean(dim=1, keepdim=True)
    judged = asked * pixels.known
    # The first of several equal readings stands for them all.
    extremes = [
        (pixels.depth + (1 - pixels.known) * 1e30).min(dim=1, keepdim=True).indices,
        pixels.depth.max(dim=1, keepdim=True).indices,
    ]
    soundness = (sound * judged / judged).gather(1, torch.cat(extremes, dim=1))

    chosen = torch.arange(len(truth), device=truth.device)[:, None], crops.planes
    some = Pixels(pixels.colour.transpose(1, 2)[chosen].transpose(1, 2), *(planes[chosen] for planes in pixels[1:]))
    return Sample(cells, some, truth[chosen], cell_truth, cell_weight, soundness)


def map_tensors(function: Callable[..., Any], *batches: Any) -> Any:
    """Apply a function to the matching tensors of nested named tuples."""
    if isinstance(batches[0], Tensor):
        return function(*batches)
    return type(batches[0])(*(map_tensors(function, *parts) for parts in zip(*batches, strict=True)))


def on_device(batch: Any, device: torch.device) -> Any:
    """Named tuples of tensors, moved."""
    return map_tensors(lambda tensor: tensor.to(device, non_blocking=True), batch)
