"""One training step."""

from collections.abc import Callable

import torch
from torch import Tensor

from ntrans_ros.errors import NTransError
from ntrans_ros.model.network import NTransNet
from ntrans_ros.training.cluster import Cluster
from ntrans_ros.training.colour_only import View
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.losses import colour_only_loss, training_losses
from ntrans_ros.training.optimiser import Optimiser
from ntrans_ros.training.targets import Sample, on_device

_LARGEST_GRADIENT = 0.5


def learner(
    network: NTransNet, config: TrainingConfig, cluster: Cluster
) -> Callable[[Sample | View, float], dict[str, float]]:
    """A function that takes one step at a learning rate, and returns the losses."""
    optimiser, device = Optimiser(network), cluster.device
    half_precision = config.half_precision
    if half_precision is None:
        half_precision = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8

    def colour_only_losses(batch: View) -> dict[str, Tensor]:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=half_precision):
            answer = network.from_colour(batch.colour)
        return {"colour_only": colour_only_loss(*answer, batch.truth, batch.weight)}

    def losses_of(batch: Sample) -> dict[str, Tensor]:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=half_precision):
            prediction = network(batch.cells)
        return training_losses(prediction, batch, config.losses)

    compiled = torch.compile(losses_of, dynamic=False) if config.compile else losses_of

    def learn(batch: Sample | View, learning_rate: float) -> dict[str, float]:
        batch = on_device(batch, device)
        losses = colour_only_losses(batch) if isinstance(batch, View) else compiled(batch)
        terms = torch.stack(list(losses.values()))
        network.zero_grad()
        torch.autograd.backward(terms.sum())
        terms = terms.detach()
        cluster.average([terms, *(weight.grad for weight in network.parameters() if weight.grad is not None)])
        if not terms.isfinite().all():
            raise NTransError("training diverged; the last checkpoint is kept: run again with a lower learning_rate")
        if torch.nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT, foreach=True).isfinite():
            optimiser.step(learning_rate, torch.bfloat16 if half_precision else torch.float32)
        return dict(zip(losses, terms.tolist(), strict=True))

    return learn
