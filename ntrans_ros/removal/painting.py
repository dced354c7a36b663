"""Painting an object out, by sliding each plane's own texture along that plane."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.removal.background import Background, window_around

_CANDIDATES = 400
_SAMPLED_PIXELS = (40, 120)  # of the hole, and of its seam
_PATCHES = 6  # for each plane
_SEAM = np.ones((9, 9), np.uint8)
_UNSEEN_COST = 25.0  # in colour levels
_LIGHT_CELLS = 24
_MOST_RELIGHTING = 25.0  # in colour levels; a larger difference is another material


def paint_out(smeared: Array, hidden: Array, background: Background | None) -> Array:
    """`smeared` is the picture that the network saw. It stands wherever no plane has texture to give."""
    picture = smeared.copy()
    if background is None:
        return picture
    source, hole = smeared[background.window], hidden[background.window]
    random, around = np.random.default_rng(0), cv2.dilate(hole.view(np.uint8), _SEAM).view(bool)
    for index, plane in enumerate(background.planes):
        on_plane = background.labels == index
        slider = _Slider(source, background.rays, plane, on_plane & ~hole)
        seam, left = around & slider.visible, on_plane & hole
        for _ in range(_PATCHES):
            if not (left.any() and seam.any()):
                break
            shift = slider.best_shift(left, seam, random)
            if not slider.paint(picture[background.window], left, seam, shift):
                break
    return picture


def _lighting(difference: Array, known: Array) -> Array:
    """How much brighter this place is than the texture's: the difference on the seam, spread smoothly inwards."""
    weighted = cv2.copyTo(cv2.cvtColor(difference, cv2.COLOR_RGB2RGBA), known.view(np.uint8))  # alpha counts the known
    cells = cv2.resize(weighted, (_LIGHT_CELLS, _LIGHT_CELLS), interpolation=cv2.INTER_AREA)
    spread = cv2.GaussianBlur(cells, (0, 0), 2) + 0.05 * cells.mean(axis=(0, 1))
    change = spread[..., :3] / (spread[..., 3:] + 1e-9)
    return np.asarray(cv2.resize(change.clip(-_MOST_RELIGHTING, _MOST_RELIGHTING), known.shape[::-1]))


class _Slider:
    """Slides a plane's texture along it. Points and shifts keep x, y and z on their first axis, where NumPy is fast."""

    def __init__(self, source: Array, rays: Array, plane: Array, visible: Array) -> None:
        self._source, self._rays, self._plane, self.visible = source, rays, plane, visible
        self._origin = rays[0, 0, :2]
        self._pixels_per_unit = (np.array(rays.shape[1::-1], np.float32) - 1) / (rays[-1, -1, :2] - self._origin)
        self._texture = cv2.merge([source, visible.view(np.uint8) * np.uint8(255)])

    def best_shift(self, wanted: Array, seam: Array, random: np.random.Generator) -> Array:
        """A shift that matches the texture along the hole, and brings as much of the plane into it as it can."""

        def sample(mask: Array, count: int) -> tuple[Array, Array]:
            pixels = np.divmod(random.choice(np.flatnonzero(mask), count), mask.shape[1])
            return self._points(self._rays[pixels]), self._source[pixels].T.astype(np.float32)

        (targets, _), (seam_points, colours) = map(sample, (wanted, seam), _SAMPLED_PIXELS)

        def cost(shifts: Array) -> Array:
            covered = self._look(targets[..., None] + shifts[:, None], cv2.INTER_NEAREST)[..., 3] > 0
            found = np.array(cv2.split(self._look(seam_points[..., None] + shifts[:, None], cv2.INTER_NEAREST)), "f4")
            seen = found[3] / 255
            misses, count = (found[:3] - colours[..., None]) * seen, seen.sum(axis=0)
            lighting = misses.sum(axis=1, keepdims=True) / np.maximum(count, 1)
            misses -= lighting.clip(-_MOST_RELIGHTING, _MOST_RELIGHTING) * seen
            mismatch = (np.abs(misses).sum(axis=(0, 1)) / 3 + 2 * _UNSEEN_COST) / (count + 2)
            return np.asarray((mismatch + 2) / np.sqrt(covered.mean(axis=0) + 1e-6))

        shifts = sample(self.visible, _CANDIDATES)[0] - sample(wanted, _CANDIDATES)[0]
        for reach in (0.1, 0.03, 0.01):
            best = shifts[:, np.argsort(cost(shifts))[:5]]
            first, second = (random.choice(shifts, 100, axis=1) for _ in range(2))  # their difference lies in the plane
            shifts = np.hstack([best, best.repeat(20, axis=1) + reach * (first - second)])
        return np.asarray(shifts[:, np.argmin(cost(shifts))])

    def paint(self, picture: Array, wanted: Array, seam: Array, shift: Array) -> bool:
        """Paint the wanted pixels that the shift finds texture for, and take them out of `wanted`. False if none."""
        box = window_around(wanted | seam)
        found = self._look(self._points(self._rays[box]) + shift[:, None, None], cv2.INTER_LINEAR)
        texture, seen = cv2.cvtColor(found, cv2.COLOR_RGBA2RGB).astype(np.float32), found[..., 3] == 255
        painted = wanted[box] & seen
        lit = texture + _lighting(self._source[box] - texture, seam[box] & seen)
        picture[box][painted] = lit[painted].clip(0, 255)
        wanted[box] &= ~seen
        return bool(painted.any())

    def _points(self, rays: Array) -> Array:
        return np.asarray(np.ascontiguousarray(np.moveaxis(rays, -1, 0)) / np.maximum(rays @ self._plane, 1e-3))

    def _look(self, points: Array, interpolation: int) -> Array:
        """The colours at 3xHxW points, with full alpha where they are a visible part of the plane."""
        depth = np.maximum(points[2], 1e-6)
        x, y = ((points[axis] / depth - self._origin[axis]) * self._pixels_per_unit[axis] for axis in range(2))
        return cv2.remap(self._texture, x.clip(-9, 2**14), y.clip(-9, 2**14), interpolation)
