"""From a layout to a picture with exact depth and labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ntrans_ros.arrays import Array
from ntrans_ros.model.layers import box_mean, dilate, erode
from ntrans_ros.scenes.glass import glazed
from ntrans_ros.scenes.layout import Finish, Layout
from ntrans_ros.scenes.rays import Hits, RayCaster
from ntrans_ros.scenes.rooms import random_layout
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.shading import Shader

_FLOOR = 3  # the room's face towards +y
_CLEARNESS = 0.88  # the share of light that passes glass, or that a mirror returns
_JUMP = 1.03  # the ratio of depths that makes a boundary between two solids an edge


class Rendering(NamedTuple):
    """Maps are HxW."""

    rgb: Tensor
    """HxWx3 uint8."""
    depth: Tensor
    """Metres, to the first surface, glass included."""
    instances: Tensor
    """0 is the room."""
    planes: Tensor
    """One number for each flat face, and -1 on curved surfaces."""
    edges: Tensor
    """True on both sides of a jump in depth."""
    finish: Tensor
    focal_length: float
    """In pixels; the principal point is in the middle."""
    apparent: Tensor
    """The depth that light suggests: behind glass, or inside a mirror or a shiny floor. Elsewhere it is `depth`."""

    def shot(self) -> Shot:
        """The scene as a simulated sensor takes it."""
        rgb, depth, finish, apparent = (
            image.cpu().numpy() for image in (self.rgb, self.depth, self.finish.byte(), self.apparent)
        )
        return Shot(rgb, depth, self.focal_length, finish, apparent)


def random_scene(seed: int, size: tuple[int, int], device: torch.device, photos: Sequence[Array] = ()) -> Rendering:
    """A random room or tabletop. The same arguments give the same scene.

    Args:
        seed: Chooses the scene.
        size: Width and height.
        device: Where to render.
        photos: HxWx3 uint8 photographs, pieces of which cover about half of the things.
    """
    random = np.random.default_rng(seed)
    zoom, layout = random.uniform(0.55, 1.2), random_layout(random)
    while _is_dull(layout, zoom, device):
        layout = random_layout(random)
    return render(layout, size, size[0] * zoom, random, device, photos)


def render(
    layout: Layout,
    size: tuple[int, int],
    focal_length: float,
    random: Generator,
    device: torch.device,
    photos: Sequence[Array] = (),
) -> Rendering:
    """Look at a layout, with random textures and lighting. Light passes glass or is reflected only once."""
    shader = Shader(layout, random, device, photos)
    hits = RayCaster(layout, size, focal_length, device).cast(list(range(len(layout.solids))))
    colour = shader.shade(hits, layout.eye) * _openness(hits.depth)[..., None]
    finish, apparent = shader.finishes[hits.solid], hits.depth.clone()
    planes = torch.where(hits.face < 0, -1, 6 * hits.solid + hits.face)
    opaque = [index for index, solid in enumerate(layout.solids) if solid.finish != Finish.GLASS]

    def look_past(surface: Tensor, viewpoint: Layout, share: Tensor | float) -> None:
        """Blend in what lies beyond a surface, from a viewpoint."""
        start = torch.where(surface, hits.depth + 1e-3, torch.inf)
        further = RayCaster(viewpoint, size, focal_length, device).cast(opaque, start)
        colour[surface] += share * (shader.shade(further, viewpoint.eye) - colour[surface])
        apparent[surface] = torch.maximum(further.depth, hits.depth[surface])

    if (glass := finish == Finish.GLASS).any():
        look_past(glass, layout, _CLEARNESS)
        colour = glazed(colour, glass, hits, layout)
    for plane in torch.unique(planes[(finish == Finish.MIRROR) & (planes >= 0)]):
        look_past(mirror := planes == plane, _reflected(layout, hits, mirror), _CLEARNESS)
    if layout.floor_gloss and (floor := planes == _FLOOR).any():
        steepness = functional.normalize(hits.point[floor] - colour.new_tensor(layout.eye), dim=-1)[:, 1:2]
        look_past(floor, _reflected(layout, hits, floor), layout.floor_gloss * (0.15 + 0.85 * (1 - steepness) ** 3))
        finish[floor] = Finish.SHINY
    depth, solid = hits.depth[None], hits.solid[None].float()
    edges = ((dilate(depth) > _JUMP * erode(depth)) & (dilate(solid) != erode(solid)))[0]
    instances = shader.instances[hits.solid]
    return Rendering(_expose(colour, random), hits.depth, instances, planes, edges, finish, focal_length, apparent)


def _is_dull(layout: Layout, zoom: float, device: torch.device) -> bool:
    """Whether a glance shows few things, or something against the lens."""
    hits = RayCaster(layout, (24, 18), 24 * zoom, device).cast(list(range(len(layout.solids))))
    return len(torch.unique(hits.solid)) < 8 or float(hits.depth.min()) < 0.12


def _reflected(layout: Layout, hits: Hits, surface: Tensor) -> Layout:
    """The camera's mirror image in a flat surface."""
    point, normal = (values[surface][0].cpu().numpy().astype(float) for values in (hits.point, hits.normal))
    flip = np.eye(3) - 2 * np.outer(normal, normal)
    return layout._replace(eye=point + flip @ (layout.eye - point), view=flip @ layout.view)


def _openness(depth: Tensor) -> Tensor:
    """Darkens what lies behind its surroundings, as corners and gaps are in real light."""
    log_depth = depth.log()[None, None]
    around = functional.interpolate(functional.adaptive_avg_pool2d(log_depth, (12, 16)), depth.shape, mode="bilinear")
    return 1 - (log_depth - around)[0, 0].clamp(0, 0.25)


def _expose(colour: Tensor, random: Generator) -> Tensor:
    """A camera's exposure, blur and noise."""
    gain = (random.uniform(0.3, 0.55) / colour.mean()).clamp(0.8, 1.8)
    sharp = gain * colour.permute(2, 0, 1)[None]
    blurred = box_mean(functional.pad(sharp, (1, 1, 1, 1), mode="replicate"), 3)[..., 1:-1, 1:-1]
    noise = random.standard_normal(colour.shape[:2], np.float32) * np.float32(random.uniform(0, 0.015))
    picture = sharp.lerp(blurred, random.uniform(0.3, 1))[0] + torch.from_numpy(noise).to(colour.device)
    return (picture.clamp(0, 1) * 255).to(torch.uint8).permute(1, 2, 0).contiguous()
