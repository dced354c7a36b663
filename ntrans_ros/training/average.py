"""A running average of a network's weights."""

import copy

import torch
from torch import Tensor

from ntrans_ros.model.network import NTransNet

_STEPS = 200


class Average:
    """torch's AveragedModel walks the modules at each update, which takes a large part of a GPU's step."""

    def __init__(self, network: NTransNet) -> None:
        self.network, self._updates = copy.deepcopy(network).eval(), 0
        self._means, self._current = _floats(self.network), _floats(network)

    def update(self) -> None:
        """Take in the weights of the network as it is now."""
        self._updates += 1
        torch._foreach_lerp_(self._means, self._current, 1 / min(self._updates, _STEPS))

    def restore(self) -> None:
        """Set the network back to the average."""
        torch._foreach_copy_(self._current, self._means)


def _floats(network: NTransNet) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]
