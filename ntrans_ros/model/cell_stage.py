"""The decoder's last step, from stride 2 to single cells, with the uncertainty."""

import torch
from torch import Tensor, nn

from ntrans_ros.model.decoder import Estimate, blend, edge_proposals
from ntrans_ros.model.layers import Head, dilate, repeat, spread_out

_OUT_OF_REACH = 100.0  # in log depth
_LEAST_SPREAD = 0.004


class CellStage(nn.Module):
    """Each cell chooses among the estimate, the two sides of its edge, and the nearest and farthest measurement."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Five logits, a correction and the uncertainty's factor, for each of the four finer cells.
        self.head = Head(width, torch.tensor([2.0, -1.0, -1.0, -1.0, -1.0, 0.0, 0.0]).repeat_interleave(4))

    def forward(self, coarser: Estimate, depth: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
        """Log depth, and the logarithm of its expected absolute error."""
        logits, correction, log_factor = torch.split(spread_out(self.head(coarser.features)), [5, 1, 1], dim=1)
        estimate, sides = edge_proposals(coarser.depth)
        excluded = (1 - known) * _OUT_OF_REACH
        farthest, nearest = dilate(depth - excluded), -dilate(-depth - excluded)
        in_reach = (farthest > -_OUT_OF_REACH / 2).float()
        readings = [(reading - estimate) * in_reach for reading in (nearest, farthest)]
        changes = [torch.zeros_like(estimate), sides - estimate, *readings]
        change, spread = blend(logits, torch.cat(changes, dim=1))
        spread = spread + repeat(coarser.spread + _LEAST_SPREAD)
        return estimate + change + 0.02 * correction, torch.log(spread) + log_factor
