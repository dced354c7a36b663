"""Ray casting against solids."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ntrans_ros.scenes.layout import Layout, Shape, Solid

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


class Hits(NamedTuple):
    """What each pixel sees. Maps are HxW or HxWx3."""

    depth: Tensor
    solid: Tensor
    """An index into the layout's solids."""
    face: Tensor
    """0 to 5 on a flat face, and -1 on a curved one."""
    point: Tensor
    """In the world."""
    normal: Tensor
    surface: Tensor
    """HxWx2 metres across the surface, for textures."""


class RayCaster:
    """A pinhole camera in a layout, with the principal point in the middle."""

    def __init__(self, layout: Layout, size: tuple[int, int], focal_length: float, device: torch.device) -> None:
        self._layout, self._size, self._focal_length, self._device = layout, np.array(size), focal_length, device
        x, y = torch.meshgrid(
            *((torch.arange(n, device=device) - (n - 1) / 2) / focal_length for n in size), indexing="xy"
        )
        # These advance one metre in depth, so the distance along a ray is the depth.
        self._rays = torch.stack([x, y, torch.ones_like(x)], dim=-1) @ self._tensor(layout.view.T)

    def cast(self, indices: list[int]) -> Hits:
        """The nearest of these solids at each pixel."""
        depth = torch.full(self._rays.shape[:2], torch.inf, device=self._device)
        nearest = torch.zeros_like(depth, dtype=torch.long)
        for index in indices:
            solid = self._layout.solids[index]
            window = self._window(solid)
            to_own = solid.rotation / solid.half_size
            origin = self._tensor((self._layout.eye - solid.centre) @ to_own)[:, None, None]
            distance = _distance(
                solid.shape, origin, torch.einsum("hwi,ij->jhw", self._rays[window], self._tensor(to_own))
            )
            nearest[window].masked_fill_(distance < depth[window], index)
            depth[window] = torch.minimum(depth[window], distance)
        return self._describe(depth, nearest)

    def _window(self, solid: Solid) -> tuple[slice, slice]:
        """The rows and columns that a solid can cover."""
        corners = (
            (_CORNERS * solid.half_size) @ solid.rotation.T + solid.centre - self._layout.eye
        ) @ self._layout.view
        if corners[:, 2].min() < 0.01:
            return slice(None), slice(None)
        pixels = (self._focal_length * corners[:, :2] / corners[:, 2:] + self._size / 2).clip(0, self._size).astype(int)
        (left, top), (right, bottom) = pixels.min(axis=0), pixels.max(axis=0) + 1
        return slice(top, bottom), slice(left, right)

    def _describe(self, depth: Tensor, nearest: Tensor) -> Hits:
        shape, centre, half_size, rotation = (
            self._tensor([solid[field] for solid in self._layout.solids])[nearest] for field in range(4)
        )
        point = self._tensor(self._layout.eye) + self._rays * depth[..., None]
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


def _distance(shape: Shape, origin: Tensor, rays: Tensor) -> Tensor:
    """How far along 3xHxW rays the unit shape is met; infinite for a miss."""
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
    return torch.where((enter < leave) & (enter > 0.05), enter, torch.inf)
