"""Ray casting against solids."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.layout import Layout, Shape, Solid

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_NEAREST = 0.05


class Hits(NamedTuple):
    """What some pixels see. Each field has the shape of those pixels, and vectors add a last axis."""

    depth: Tensor
    solid: Tensor
    """An index into the layout's solids."""
    face: Tensor
    """0 to 5 on a flat face, and -1 on a curved one."""
    point: Tensor
    """In the world."""
    normal: Tensor
    surface: Tensor
    """Two coordinates in metres across the surface, for textures."""


class RayCaster:
    """A pinhole camera in a layout, with the principal point in the middle."""

    def __init__(self, layout: Layout, size: tuple[int, int], focal_length: float, device: torch.device) -> None:
        self._layout, self._size, self._focal_length, self._device = layout, np.array(size), focal_length, device
        x, y = torch.meshgrid(
            *((torch.arange(n, device=device) - (n - 1) / 2) / focal_length for n in size), indexing="xy"
        )
        # These advance one metre in depth, so the distance along a ray is the depth.
        self._rays = torch.stack([x, y, torch.ones_like(x)], dim=-1) @ self._tensor(layout.view.T)

    def cast(self, indices: list[int], beyond: Tensor | None = None) -> Hits:
        """The nearest of these solids at each pixel, as HxW maps.

        With `beyond`, each ray starts at that depth, and the hits are a list of the pixels where it is finite.
        """
        depth = torch.full(self._rays.shape[:2], torch.inf, device=self._device)
        nearest = torch.zeros_like(depth, dtype=torch.long)
        start = torch.full_like(depth, _NEAREST) if beyond is None else beyond
        wanted = start.isfinite()
        columns, rows = (wanted.any(dim=axis).nonzero() for axis in (0, 1))
        bounds = np.array([[int(columns[0]), int(rows[0])], [int(columns[-1]) + 1, int(rows[-1]) + 1]])
        planar_rays = self._rays.permute(2, 0, 1).contiguous()
        for index in indices:
            solid = self._layout.solids[index]
            (left, top), (right, bottom) = self._outline(solid).clip(*bounds).astype(int)
            if left == right or top == bottom:
                continue
            window, to_own = np.s_[top:bottom, left:right], solid.rotation / solid.half_size
            origin = self._tensor((self._layout.eye - solid.centre) @ to_own)[:, None, None]
            rays = torch.tensordot(self._tensor(to_own.T), planar_rays[:, top:bottom, left:right], 1)
            distance = _distance(solid.shape, origin, rays, start[window])
            nearest[window].masked_fill_(distance < depth[window], index)
            depth[window] = torch.minimum(depth[window], distance)
        if beyond is None:
            return self._describe(self._rays, depth, nearest)
        return self._describe(self._rays[wanted], depth[wanted], nearest[wanted])

    def _outline(self, solid: Solid) -> Array:
        """The top left and bottom right corners of the pixels that a solid can cover."""
        corners = (
            (_CORNERS * solid.half_size) @ solid.rotation.T + solid.centre - self._layout.eye
        ) @ self._layout.view
        ahead, behind = corners[corners[:, 2] > _NEAREST], corners[corners[:, 2] <= _NEAREST, None]
        if not len(ahead):
            return np.zeros((2, 2))
        cuts = ahead + (behind - ahead) * (ahead[:, 2:] - _NEAREST) / (ahead[:, 2:] - behind[..., 2:])
        points = np.vstack([ahead, cuts.reshape(-1, 3)])
        pixels = self._focal_length * points[:, :2] / points[:, 2:] + self._size / 2
        return np.array([pixels.min(axis=0), pixels.max(axis=0) + 1])

    def _describe(self, rays: Tensor, depth: Tensor, nearest: Tensor) -> Hits:
        shape, centre, half_size, rotation = (
            self._tensor([solid[field] for solid in self._layout.solids])[nearest] for field in range(4)
        )
        point = self._tensor(self._layout.eye) + rays * depth[..., None]
        metres = ((point - centre)[..., None] * rotation).sum(dim=-2)
        own = metres / half_size
        axis = own.abs().argmax(dim=-1, keepdim=True)
        on_cap = (shape == Shape.CYLINDER) & (own[..., 1].abs() > 0.999)
        flat = (shape <= Shape.BOX) | on_cap
        own[..., 1] *= flat | (shape == Shape.BALL)
        outward = torch.where(flat[..., None], torch.zeros_like(own).scatter(-1, axis, 1) * own, own / half_size)
        normal = torch.nn.functional.normalize((rotation * outward[..., None, :]).sum(dim=-1), dim=-1)
        normal *= torch.where(shape == Shape.ROOM, -1, 1)[..., None]
        face = torch.where(flat, (2 * axis + (own.gather(-1, axis) > 0))[..., 0], -1)
        surface = metres.gather(-1, torch.cat([axis + 1, axis + 2], dim=-1) % 3)
        return Hits(depth, nearest, face, point, normal, surface)

    def _tensor(self, values: object) -> Tensor:
        return torch.tensor(np.array(values), dtype=torch.float32, device=self._device)


def _distance(shape: Shape, origin: Tensor, rays: Tensor, start: Tensor) -> Tensor:
    """How far along 3xHxW rays the unit shape is met, past `start`; infinite for a miss."""
    one, other = (-1 - origin) / rays, (1 - origin) / rays
    enter, leave = torch.minimum(one, other).amax(dim=0), torch.maximum(one, other).amin(dim=0)
    if shape == Shape.ROOM:
        return leave
    if shape != Shape.BOX:
        axes = slice(None, None, 2 if shape == Shape.CYLINDER else 1)
        origin, rays = origin[axes], rays[axes]
        # From the point of closest approach, which stays exact for thin and distant things.
        speed = rays.square().sum(dim=0)
        closest = -(origin * rays).sum(dim=0) / speed
        half_chord = ((1 - (origin + closest * rays).square().sum(dim=0)) / speed).sqrt()  # NaN for a miss
        enter, leave = torch.maximum(enter, closest - half_chord), torch.minimum(leave, closest + half_chord)
    return torch.where((enter < leave) & (enter > start), enter, torch.inf)
