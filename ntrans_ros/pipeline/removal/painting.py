"""Painting an object out, by sliding each plane's own texture along that plane."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.pipeline.removal.background import Background

_CANDIDATES = 500
_SAMPLED_PIXELS = 300
_PATCHES = 6  # for each plane
_SEAM = np.ones((9, 9), np.uint8)
_UNSEEN_COST = 25.0  # in colour levels
_LIGHT_CELLS = 24
_LONGEST_ROW = 2**14  # cv2.remap's maps must be narrower than 32,767


def paint_out(smeared: Array, hidden: Array, background: Background | None) -> Array:
    """`smeared` is the picture that the network saw. It stands wherever no plane has texture to give."""
    picture = smeared.copy()
    if background is None:
        return picture
    source, hole = smeared[background.window], hidden[background.window]
    random = np.random.default_rng(0)
    for index, plane in enumerate(background.planes):
        on_plane = background.labels == index
        slider = _Slider(source, background.rays, plane, on_plane & ~hole)
        seam = cv2.dilate(hole.view(np.uint8), _SEAM).view(bool) & slider.visible
        left = on_plane & hole
        for _ in range(_PATCHES):
            if not (left.any() and seam.any()):
                break
            shift = slider.best_shift(left, seam, random)
            left &= ~slider.paint(picture[background.window], left, seam, shift)
    return picture


def _lighting(difference: Array, known: Array) -> Array:
    """How much brighter this place is than the texture's: the difference on the seam, spread smoothly inwards."""
    weighted = np.dstack([difference, np.ones(known.shape, np.float32)]) * known[..., None]
    cells = cv2.resize(weighted, (_LIGHT_CELLS, _LIGHT_CELLS), interpolation=cv2.INTER_AREA)
    spread = cv2.GaussianBlur(cells, (0, 0), 2) + 0.05 * cells.mean(axis=(0, 1))
    return np.asarray(cv2.resize(spread[..., :3] / (spread[..., 3:] + 1e-9), known.shape[::-1]))


class _Slider:
    """Moving a point of the plane by T turns its ray p into p + T·(plane·p), up to scale."""

    def __init__(self, source: Array, rays: Array, plane: Array, visible: Array) -> None:
        self._source, self._rays, self._plane, self.visible = source, rays, plane, visible
        self._origin = rays[0, 0, :2]
        self._pixels_per_unit = (np.array(rays.shape[1::-1]) - 1) / (rays[-1, -1, :2] - self._origin)

    def best_shift(self, wanted: Array, seam: Array, random: np.random.Generator) -> Array:
        """A shift that matches the texture along the hole, and brings as much of the plane into it as it can."""
        targets, seam_pixels = (random.choice(np.flatnonzero(mask), _SAMPLED_PIXELS) for mask in (wanted, seam))
        colours = self._source.reshape(-1, 3)[seam_pixels].astype(np.float32)

        def cost(shifts: Array) -> Array:
            _, covered = self._look(targets, shifts)
            found, seen = self._look(seam_pixels, shifts)
            misses = (found - colours) * seen[..., None]
            misses -= misses.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1), 1)[:, None, None]  # lighting
            mismatch = ((np.abs(misses).mean(axis=2) * seen).sum(axis=1) + 5 * _UNSEEN_COST) / (seen.sum(axis=1) + 5)
            return np.asarray((mismatch + 2) / np.sqrt(covered.mean(axis=1) + 1e-6))

        starts, ends = (random.choice(np.flatnonzero(mask), _CANDIDATES) for mask in (wanted, self.visible))
        shifts = self._points(ends) - self._points(starts)
        for reach in (0.1, 0.03, 0.01):
            best = shifts[np.argsort(cost(shifts))[:5]]
            jitter = random.permutation(shifts)[:100] - random.permutation(shifts)[:100]  # also lies in the plane
            shifts = np.concatenate([best, best.repeat(20, axis=0) + reach * jitter])
        return np.asarray(shifts[np.argmin(cost(shifts))])

    def paint(self, picture: Array, wanted: Array, seam: Array, shift: Array) -> Array:
        """Paint the wanted pixels that the shift finds texture for, and say which those are."""
        pixels = np.flatnonzero(wanted | seam)
        texture, seen = np.zeros(picture.shape, np.float32), np.zeros(wanted.shape, bool)
        for part in np.array_split(pixels, len(pixels) // _LONGEST_ROW + 1):
            found, is_seen = self._look(part, shift[None])
            texture.reshape(-1, 3)[part], seen.flat[part] = found[0], is_seen[0]
        painted = wanted & seen
        picture[painted] = np.clip(texture + _lighting(self._source - texture, seam & seen), 0, 255)[painted]
        return np.asarray(painted)

    def _points(self, pixels: Array) -> Array:
        rays = self._rays.reshape(-1, 3)[pixels]
        return np.asarray(rays / np.maximum(rays @ self._plane, 1e-3)[:, None])

    def _look(self, pixels: Array, shifts: Array) -> tuple[Array, Array]:
        """For each shift and pixel, the colour there and whether that is a visible part of the plane."""
        moved = self._points(pixels) + shifts[:, None]
        places = moved[..., :2] / np.maximum(moved[..., 2:], 1e-6)
        x, y = np.moveaxis((places - self._origin) * self._pixels_per_unit, -1, 0).clip(-9, 2**14).astype(np.float32)
        seen = cv2.remap(self.visible.view(np.uint8), x, y, cv2.INTER_NEAREST) > 0
        return cv2.remap(self._source, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32), seen
