"""From a layout to a picture with exact depth and labels."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ntrans_ros.model.layers import box_mean, dilate, erode
from ntrans_ros.scenes import textures
from ntrans_ros.scenes.layout import Finish, Layout, random_layout
from ntrans_ros.scenes.rays import Hits, RayCaster
from ntrans_ros.scenes.sensors.shot import Shot

_ROOM_FACES = 6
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

    def shot(self) -> Shot:
        """The scene as a simulated sensor takes it."""
        rgb, depth, finish = (image.cpu().numpy() for image in (self.rgb, self.depth, self.finish.byte()))
        return Shot(rgb, depth, self.focal_length, finish, depth)


def random_scene(seed: int, size: tuple[int, int], device: torch.device) -> Rendering:
    """The same seed gives the same scene. `size` is width and height."""
    random = np.random.default_rng(seed)
    return render(random_layout(random), size, size[0] * random.uniform(0.65, 1.2), random, device)


def render(
    layout: Layout, size: tuple[int, int], focal_length: float, random: Generator, device: torch.device
) -> Rendering:
    """Look at a layout, with random textures and lighting."""
    caster = RayCaster(layout, size, focal_length, device)
    shader = _Shader(layout, random, device)
    hits = caster.cast(list(range(len(layout.solids))))
    colour, finish = shader.shade(hits), shader.finishes[hits.solid]
    if (glass := finish == Finish.GLASS).any():
        behind = caster.cast([index for index, solid in enumerate(layout.solids) if solid.finish != Finish.GLASS])
        colour = torch.where(glass[..., None], 0.2 * colour + 0.8 * shader.shade(behind), colour)
    depth, solid = hits.depth[None], hits.solid[None].float()
    edges = ((dilate(depth) > _JUMP * erode(depth)) & (dilate(solid) != erode(solid)))[0]
    planes = torch.where(hits.face < 0, -1, 6 * hits.solid + hits.face)
    return Rendering(
        _expose(colour, random), hits.depth, shader.instances[hits.solid], planes, edges, finish, focal_length
    )


class _Shader:
    def __init__(self, layout: Layout, random: Generator, device: torch.device) -> None:
        self.instances = torch.tensor([solid.instance for solid in layout.solids], device=device)
        self.finishes = torch.tensor([solid.finish for solid in layout.solids], device=device)
        patterns = np.stack([textures.random_texture(random) for _ in range(_ROOM_FACES + int(self.instances.max()))])
        if random.random() < 0.6:
            patterns[[0, 1, 4]] = patterns[5]  # walls that differ only by their lighting
        texels_per_metre = np.exp(random.uniform(np.log(40), np.log(400), len(patterns)))
        texels_per_metre[:_ROOM_FACES] /= 2
        self._patterns, self._texels_per_metre, self._eye, self._light = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (patterns, texels_per_metre, layout.eye, layout.light)
        )
        self._ambient = random.uniform(0.35, 0.8)

    def shade(self, hits: Hits) -> Tensor:
        instance, finish = self.instances[hits.solid], self.finishes[hits.solid]
        pattern = torch.where(instance == 0, hits.face, _ROOM_FACES - 1 + instance)
        texel = (hits.surface * self._texels_per_metre[pattern][..., None]).floor().long() % textures.SIDE
        albedo = self._patterns[pattern, texel[..., 0], texel[..., 1]]
        to_light, to_eye = (functional.normalize(end - hits.point, dim=-1) for end in (self._light, self._eye))
        diffuse = self._ambient + (1.2 - self._ambient) * (hits.normal * to_light).sum(dim=-1).clamp_min(0)
        diffuse *= torch.where(finish == Finish.DARK, 0.06, 1) * _openness(hits.depth)
        highlight = (hits.normal * functional.normalize(to_light + to_eye, dim=-1)).sum(dim=-1).clamp_min(0.5) ** 60
        return albedo * diffuse[..., None] + (highlight * torch.where(finish >= Finish.SHINY, 1, 0.08))[..., None]


def _openness(depth: Tensor) -> Tensor:
    """Darkens what lies behind its surroundings, as corners and gaps are in real light."""
    log_depth = depth.log()[None, None]
    around = functional.interpolate(functional.adaptive_avg_pool2d(log_depth, (12, 16)), depth.shape, mode="bilinear")
    return 1 - (log_depth - around)[0, 0].clamp(0, 0.25)


def _expose(colour: Tensor, random: Generator) -> Tensor:
    """A camera's blur and noise."""
    sharp = colour.permute(2, 0, 1)[None]
    blurred = box_mean(functional.pad(sharp, (1, 1, 1, 1), mode="replicate"), 3)[..., 1:-1, 1:-1]
    noise = random.standard_normal(colour.shape[:2], np.float32) * np.float32(random.uniform(0, 0.015))
    picture = sharp.lerp(blurred, random.uniform(0.3, 1))[0] + torch.from_numpy(noise).to(colour.device)
    return (picture.clamp(0, 1) * 255).to(torch.uint8).permute(1, 2, 0).contiguous()
