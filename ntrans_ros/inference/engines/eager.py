"""Plain float32 PyTorch: the reference that the fast engines are held to."""

import torch

from ntrans_ros.arrays import Array
from ntrans_ros.inference.engines import as_batch
from ntrans_ros.model.frame import FrameModel


class EagerEngine:
    """Runs the model on the device that it is on."""

    def __init__(self, model: FrameModel) -> None:
        self._model = model
        self._device = next(model.parameters()).device

    @torch.no_grad()
    def __call__(self, rgb: Array, depth: Array) -> list[Array]:
        inputs = (torch.tensor(array, device=self._device) for array in as_batch(rgb, depth))
        return [output.reshape(depth.shape).cpu().numpy() for output in self._model(*inputs)]
