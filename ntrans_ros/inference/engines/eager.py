"""Plain float32 PyTorch: the reference that the fast engines are held to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import Task
from ntrans_ros.model.frame import ColourModel, FrameModel
from ntrans_ros.model.network import NTransNet


class EagerEngine:
    """Runs the network on the device that it is on."""

    def __init__(self, network: NTransNet) -> None:
        self.architecture = network.architecture
        self._frame, self._colour = FrameModel(network), ColourModel(network)
        self._device = network.sigma_per_error.device
        self._frame.requires_grad_(False)

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        rgb, depth = np.stack([task.rgb for task in tasks]), np.stack([task.depth[None] for task in tasks])
        inputs = map(self._tensor, (rgb, depth, np.array(tasks[0].noise, np.float32)))
        return [list(maps) for maps in torch.cat(self._frame(*inputs, tasks[0].factor), dim=1).cpu().numpy()]

    def from_colour(self, view: Array) -> list[Array]:
        return list(torch.cat(self._colour(self._tensor(view[None])), dim=1)[0].cpu().numpy())

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self._device)
