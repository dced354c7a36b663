"""The colours of what rays hit."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ntrans_ros.arrays import Array
from ntrans_ros.scenes import textures
from ntrans_ros.scenes.layout import Finish, Layout
from ntrans_ros.scenes.rays import Hits

_ROOM_FACES = 6


class Shader:
    """A layout's random textures and lighting. They do not depend on where the camera is."""

    def __init__(self, layout: Layout, random: Generator, device: torch.device, photos: Sequence[Array]) -> None:
        self.instances = torch.tensor([solid.instance for solid in layout.solids], device=device)
        self.finishes = torch.tensor([solid.finish for solid in layout.solids], device=device)
        count = _ROOM_FACES + int(self.instances.max())
        # Most real walls and floors are plain.
        patterns = np.stack(
            [
                textures.random_texture(random, photos if n >= _ROOM_FACES or random.random() < 0.4 else ())
                for n in range(count)
            ]
        )
        if random.random() < 0.6:
            patterns[[0, 1, 4]] = patterns[5]  # walls that differ only by their lighting
        sizes = np.zeros(count)
        for solid in layout.solids:
            number = _ROOM_FACES - 1 + solid.instance
            sizes[number] = max(sizes[number], solid.half_size.max())
        sizes[:_ROOM_FACES] = 1.5
        texels_per_metre = np.exp(random.uniform(np.log(30), np.log(220), count)) / np.sqrt(sizes.clip(0.02, 1.5))
        texels_per_metre *= layout.detail
        self._atlas = torch.from_numpy(patterns).to(device).flatten(0, 1).permute(2, 0, 1)[None]
        self._texels_per_metre, self._blackness, self._light = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (texels_per_metre, random.uniform(0.02, 0.09, count), layout.light)
        )
        self._ambient = random.uniform(0.35, 0.8)

    def shade(self, hits: Hits, eye: Array) -> Tensor:
        """RGB from 0 to about 1 for each hit."""
        instance, finish = self.instances[hits.solid], self.finishes[hits.solid]
        pattern = torch.where(instance == 0, hits.face, _ROOM_FACES - 1 + instance)
        to_light, to_eye = (
            functional.normalize(end - hits.point, dim=-1) for end in (self._light, self._light.new_tensor(eye))
        )
        diffuse = self._ambient + (1.2 - self._ambient) * (hits.normal * to_light).sum(dim=-1).clamp_min(0)
        diffuse *= torch.where(finish == Finish.DARK, self._blackness[pattern], 1)
        highlight = (hits.normal * functional.normalize(to_light + to_eye, dim=-1)).sum(dim=-1).clamp_min(0.5) ** 60
        highlight *= torch.where(finish >= Finish.SHINY, 1, 0.08)
        return self._albedo(hits, pattern) * diffuse[..., None] + highlight[..., None]

    def _albedo(self, hits: Hits, pattern: Tensor) -> Tensor:
        """Textures lie one above another in the atlas, and repeat as mirror images, which leaves no seams."""
        last = textures.SIDE - 1
        texel = ((hits.surface * self._texels_per_metre[pattern][..., None] + last / 2) % (2 * last) - last).abs()
        texel[..., 1] += pattern * textures.SIDE
        grid = texel * texel.new_tensor([2 / last, 2 / (self._atlas.shape[2] - 1)]) - 1
        albedo = functional.grid_sample(self._atlas, grid.view(1, 1, -1, 2), align_corners=True)
        return albedo[0, :, 0].T.reshape(hits.point.shape)
