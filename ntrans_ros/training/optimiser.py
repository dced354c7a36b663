"""Muon (Jordan et al., 2024) for hidden convolutions, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.layers import Head
from ntrans_ros.model.network import NTransNet

_PRETRAINED_RATE = 0.15
_REPAIR_RATE = 5.0  # these parts are small, and younger than the rest
_WEIGHT_DECAY = 0.05


class Optimiser:
    """Updates a network. torch.optim.Muon takes no convolutions, and older torch releases lack it."""

    def __init__(self, network: NTransNet) -> None:
        self._rates: dict[Tensor, float] = dict.fromkeys(network.parameters(), 1.0)
        self._rates |= dict.fromkeys(network.encoder.colour.parameters(), _PRETRAINED_RATE)
        self._rates |= dict.fromkeys([*network.doubt.parameters(), *network.polish.parameters()], _REPAIR_RATE)
        self._momenta: dict[Tensor, Tensor] = {
            layer.weight: torch.zeros_like(layer.weight)
            for layer in network.modules()
            if isinstance(layer, nn.Conv2d) and layer.groups == 1 and not isinstance(layer, Head)
        }
        others = [parameter for parameter in network.parameters() if parameter not in self._momenta]
        groups = [
            {"params": [parameter for parameter in others if self._rates[parameter] == rate], "rate": rate}
            for rate in (1.0, _PRETRAINED_RATE, _REPAIR_RATE)
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, foreach=True)

    @torch.no_grad()
    def step(self, learning_rate: float, precision: torch.dtype) -> None:
        """Apply the gradients. `precision` is that of the orthogonalisation."""
        for group in self._adam.param_groups:
            group["lr"] = learning_rate * group["rate"]
        self._adam.step()
        for weight, momentum in self._momenta.items():
            if weight.grad is None:  # an ablation has switched its layer off
                continue
            momentum.lerp_(weight.grad, 0.05)
            update = orthogonalise(weight.grad.lerp(momentum, 0.95).flatten(1).to(precision))
            rate = learning_rate * self._rates[weight]
            # This scale gives the update the size of AdamW's, so one learning rate serves both.
            weight.mul_(1 - rate * _WEIGHT_DECAY).sub_(
                update.reshape(weight.shape), alpha=rate * 0.2 * max(update.shape) ** 0.5
            )


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.t()).t()
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.t()
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
