"""Muon (Jordan et al., 2024) for hidden convolutions, and Adam for the rest."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ntrans_ros.model.colour_encoder import ColourEncoder
from ntrans_ros.model.layers import Head

_PRETRAINED_RATE = 0.15
_WEIGHT_DECAY = 0.05
_LARGEST_GRADIENT = 0.5


class Optimiser:
    """Updates a module as one long vector, so that a GPU needs few kernels and never waits for the host.

    torch.optim.Muon takes no convolutions, and older torch releases lack it.
    """

    def __init__(self, module: nn.Module, precision: torch.dtype) -> None:
        """The module's weights must be channels-last. `precision` is that of the orthogonalisation."""
        self.parameters, self._precision = list(module.parameters()), precision
        self._weights = [_in_memory_order(parameter.detach()).view(-1) for parameter in self.parameters]
        self._sizes = [len(weight) for weight in self._weights]
        zeros = torch.zeros(sum(self._sizes), device=self._weights[0].device)
        self._momentum, self._mean, self._square, self._decay = (zeros.clone() for _ in range(4))
        self._rates, self._scales, self._steps = zeros + 1, zeros + 1, zeros[0].clone()

        numbers = torch.arange(len(zeros), device=zeros.device).split_with_sizes(self._sizes)
        places: dict[Tensor, Tensor] = dict(zip(self.parameters, numbers, strict=True))
        matrices = []
        for layer in module.modules():
            if isinstance(layer, ColourEncoder):
                self._rates[torch.cat([places[parameter] for parameter in layer.parameters()])] = _PRETRAINED_RATE
            elif isinstance(layer, nn.Conv2d) and layer.groups == 1 and not isinstance(layer, Head):
                matrices.append(matrix := places[layer.weight].view(len(layer.weight), -1))
                # This scale gives the update the size of Adam's, so one learning rate serves both.
                self._scales[matrix], self._decay[matrix] = 0.2 * max(matrix.shape) ** 0.5, _WEIGHT_DECAY
        self._stacks = _stacked(matrices, padding=len(zeros))

    @torch.no_grad()
    def step(self, gradient: Tensor, learning_rate: Tensor) -> None:
        """Apply a gradient from `as_vector`. One that is not finite counts as zero."""
        gradient = (gradient * (_LARGEST_GRADIENT / gradient.norm()).clamp_max(1)).nan_to_num(0, 0, 0)
        self._steps += 1
        mean = self._mean.lerp_(gradient, 0.1) / (1 - 0.9**self._steps)
        square = self._square.lerp_(gradient * gradient, 0.02) / (1 - 0.98**self._steps)
        direction = functional.pad(mean / (square.sqrt() + 1e-8), (0, 1))
        ahead = functional.pad(gradient.lerp(self._momentum.lerp_(gradient, 0.05), 0.95), (0, 1)).to(self._precision)
        for stack in self._stacks:
            direction[stack] = orthogonalise(ahead[stack]).float()
        change = learning_rate * self._rates * (self._scales * direction[:-1] + self._decay * torch.cat(self._weights))
        torch._foreach_sub_(self._weights, change.split_with_sizes(self._sizes))


def as_vector(tensors: Iterable[Tensor]) -> Tensor:
    """One tensor for each of an optimiser's parameters, end to end."""
    return torch.cat([_in_memory_order(tensor).flatten() for tensor in tensors])


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of a stack of wide matrices near 1, by Newton-Schulz iteration. Zeros stay zero."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


def _in_memory_order(tensor: Tensor) -> Tensor:
    return tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor


def _stacked(matrices: Sequence[Tensor], padding: int) -> list[Tensor]:
    """The matrices turned wide, and padded into a few stacks of like size."""
    stacks: dict[tuple[int, int], list[Tensor]] = {}
    for matrix in matrices:
        wide = matrix.t() if matrix.shape[0] > matrix.shape[1] else matrix
        rows, columns = (side + -side % unit for side, unit in zip(wide.shape, (48, 432), strict=True))
        padded = functional.pad(wide, (0, columns - wide.shape[1], 0, rows - wide.shape[0]), value=padding)
        stacks.setdefault((rows, columns), []).append(padded)
    return [torch.stack(stack) for stack in stacks.values()]
