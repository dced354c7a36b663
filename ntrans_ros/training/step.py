"""One training step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ntrans_ros.model.network import NTransNet
from ntrans_ros.training.cluster import Cluster
from ntrans_ros.training.colour_only import View
from ntrans_ros.training.config import TrainingConfig
from ntrans_ros.training.losses import colour_only_loss, training_losses
from ntrans_ros.training.optimiser import Optimiser, as_vector
from ntrans_ros.training.targets import Sample, map_tensors, on_device

Losses = dict[str, Tensor]
_Step = Callable[[Any], Losses]

_PLAIN_STEPS = 3  # compiling, and cuDNN's search for kernels, cannot be captured


def learner(network: NTransNet, config: TrainingConfig, cluster: Cluster) -> Callable[[Sample | View, float], Losses]:
    """A function that takes one step at a learning rate. It returns the losses without waiting for a GPU."""
    device, rate = cluster.device, torch.zeros((), device=cluster.device)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    half_precision = config.half_precision
    if half_precision is None:
        half_precision = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8

    def colour_only_losses(batch: View) -> Losses:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=half_precision):
            answer = network.from_colour(batch.colour)
        return {"colour_only": colour_only_loss(*answer, batch.truth, batch.weight)}

    def completion_losses(batch: Sample) -> Losses:
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=half_precision):
            prediction = network(batch.cells)
        return training_losses(prediction, batch, config.losses)

    def stepper(losses_of: _Step, learning: nn.Module) -> _Step:
        optimiser = Optimiser(learning, torch.bfloat16 if half_precision else torch.float32)

        def step(batch: Sample | View) -> Losses:
            losses = losses_of(batch)
            terms = torch.stack(list(losses.values()))
            # An ablation leaves some weights unused.
            gradient = as_vector(torch.autograd.grad(terms.sum(), optimiser.parameters, materialize_grads=True))
            terms = terms.detach()
            cluster.average([terms, gradient])
            optimiser.step(gradient, rate)
            return dict(zip(losses, terms, strict=True))

        return _Replayed(step) if config.cuda_graph and device.type == "cuda" and cluster.size == 1 else step

    completing = nn.ModuleList(part for part in network.children() if part is not network.colour_only)
    compiled = torch.compile(completion_losses, dynamic=False) if config.compile else completion_losses
    steps = {Sample: stepper(compiled, completing), View: stepper(colour_only_losses, network.colour_only)}

    def learn(batch: Sample | View, learning_rate: float) -> Losses:
        rate.fill_(learning_rate)
        return steps[type(batch)](on_device(batch, device))

    return learn


class _Replayed:
    """A step as one CUDA graph. Launching its thousands of small kernels takes far longer than running them."""

    def __init__(self, step: _Step) -> None:
        self._step, self._calls, self._graph = step, 0, torch.cuda.CUDAGraph()
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]

    def __call__(self, batch: Sample | View) -> Losses:
        """The next call overwrites these losses."""
        self._calls += 1
        if self._calls <= _PLAIN_STEPS:
            torch.backends.cudnn.benchmark = True
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                losses = self._step(batch)
            torch.cuda.synchronize()
            return losses
        if self._calls == _PLAIN_STEPS + 1:
            self._batch = map_tensors(torch.clone, batch)
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._losses = self._step(self._batch)
        map_tensors(Tensor.copy_, self._batch, batch)
        self._graph.replay()
        return self._losses
