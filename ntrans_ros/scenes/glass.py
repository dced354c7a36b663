"""The signs by which a camera sees glass: it bends what lies behind, reflects at a slant, and shows its cut edges.

They are drawn in the picture, without further rays. The picture itself stands in for what is reflected.
"""

import torch
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.layers import dilate, erode
from ntrans_ros.scenes.layout import Layout
from ntrans_ros.scenes.rays import Hits

_BENDING = 0.05  # of half the picture, at the rim of a round thing
_HEAD_ON = 0.08  # the share of light that a pane's two faces reflect
_EDGE_COLOURS = ((0.55, 0.75, 0.68), (0.1, 0.12, 0.12), (1, 1, 1))  # the solids take turns
_EDGE_SHARE = 0.45
_COVERED = 1.05  # beside something this much nearer, the glass does not end but is hidden


def glazed(colour: Tensor, glass: Tensor, hits: Hits, layout: Layout) -> Tensor:
    """An HxWx3 picture that shows what is behind the `glass` pixels, with the glass's own looks added."""
    view = colour.new_tensor(layout.view)
    normal, rays = hits.normal @ view, functional.normalize(hits.point - colour.new_tensor(layout.eye), dim=-1) @ view
    facing = (normal * rays).sum(dim=-1, keepdim=True)
    sides = (torch.linspace(-1, 1, side, device=colour.device) for side in glass.shape[::-1])
    places = torch.stack(torch.meshgrid(*sides, indexing="xy"), dim=-1)

    def picture_at(grid: Tensor) -> Tensor:
        image = colour.permute(2, 0, 1)[None]
        return functional.grid_sample(image, grid[None], "bilinear", "reflection", True)[0].permute(1, 2, 0)

    slant = 1 - facing.abs()
    through = picture_at(places - _BENDING * normal[..., :2] * slant * (hits.face < 0)[..., None])
    reflected = picture_at(1.5 * (rays - 2 * facing * normal)[..., :2])
    looks = through.lerp(reflected, _HEAD_ON + (1 - _HEAD_ON) * slant**4)
    faces = torch.where(glass, 7.0 * hits.solid + hits.face, -7)[None]
    on_edge = (dilate(faces) != erode(faces))[0] & (hits.depth < _COVERED * erode(hits.depth[None])[0])
    edge_colours = colour.new_tensor(_EDGE_COLOURS)[hits.solid % len(_EDGE_COLOURS)]
    looks = looks.lerp(edge_colours, _EDGE_SHARE * on_edge[..., None])
    return torch.where(glass[..., None], looks, colour)
