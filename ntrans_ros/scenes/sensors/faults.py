"""Faults that any depth sensor may have. Each function leaves its arguments as they are."""

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.layout import Finish
from ntrans_ros.scenes.sensors.noise import disc, log_uniform, patches, smooth_noise
from ntrans_ros.scenes.sensors.shot import Shot


def seen_through(shot: Shot, glass_share: float, shine_share: float, random: Generator) -> Array:
    """The depth that a sensor follows: `apparent` on mirrors, and on these shares of glass and shiny floors."""
    if shot.apparent is None or shot.finish is None:
        return shot.depth
    fooled = shot.finish == Finish.MIRROR
    for finish, share in ((Finish.GLASS, glass_share), (Finish.SHINY, shine_share)):
        fooled |= _patches_on(shot.finish == finish, share, random)
    return np.where(fooled, shot.apparent, shot.depth)


def glossy_holes(shot: Shot, share: float, random: Generator) -> Array:
    """A mask of patches on glass, mirrors and shiny things, from which no light returns."""
    if shot.finish is None:
        return np.zeros(shot.depth.shape, bool)
    return _patches_on(shot.finish >= Finish.SHINY, share, random)


def dark_holes(shot: Shot, level: float, margin: int) -> Array:
    """A mask of whole dark things: those with a dark finish or, in a photograph, a brightness under `level`.

    It reaches `margin` pixels further. Otherwise fattened edges would stay, and give away the depth of what is lost.
    """
    if shot.finish is None:
        dark = cv2.morphologyEx((cv2.blur(shot.grey(), (5, 5)) < level).view(np.uint8), cv2.MORPH_OPEN, disc(2))
    else:
        dark = (shot.finish == Finish.DARK).view(np.uint8)
    return cv2.dilate(dark, disc(margin)) > 0


def range_holes(depth: Array, nearest: float, farthest: float, random: Generator) -> Array:
    """A mask of what is out of range. The far limit frays."""
    return np.asarray((depth < nearest) | (depth > farthest * (1 + 0.03 * smooth_noise(depth.shape, 6, random))))


def with_false_reflections(raw: Array, grey: Array, random: Generator) -> Array:
    """A few patches that read too far, with holes around and in them, as reflections on a real floor do.

    This is for photographs, which have no `apparent` depth. Patches favour bright places low in the picture.
    """
    raw = raw.copy()
    height, width = raw.shape
    for _ in range(random.integers(1, 5)):
        rows, columns = random.integers(height // 3, height, 4), random.integers(width, size=4)
        row, column = max(zip(rows, columns, strict=True), key=lambda pixel: grey[pixel])
        tall, wide = (int(log_uniform(0.02, 0.18, random) * width) + 2 for _ in range(2))
        window = np.s_[max(row - tall, 0) : row + tall, max(column - wide, 0) : column + wide]
        part = raw[window]
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in part.shape)
        inside = 0.6 - y[:, None] ** 2 - x**2 + 0.2 * smooth_noise(part.shape, random.uniform(4, 16), random)
        inside += 2 * (grey[window] - grey[row, column]).clip(-0.3, 0.1)
        # A reflection stands upright, so its depth is nearly constant where the floor's is not.
        false = np.maximum(part * 1.06, float(part.max()) * log_uniform(0.9, 2.2, random))
        false *= 1 + log_uniform(0.003, 0.05, random) * smooth_noise(part.shape, 8, random)
        part[:] = np.where(inside > 0, false * ((inside > random.uniform(-0.1, 0.3)) & (part > 0)), part)
    return raw


def with_strays(raw: Array, where: Array, count: int, distance: float, random: Generator) -> Array:
    """Up to `count` false readings within a mask, from single pixels to blobs of about 40.

    They lie around `distance` metres away: either all near one depth, or scattered.
    """
    candidates = np.flatnonzero(where)
    if not candidates.size or not count:
        return raw
    rows, columns = np.unravel_index(random.choice(candidates, count), raw.shape)
    if random.random() < 0.4:  # gathered in one part of the picture
        gap = np.hypot(rows - rows[0], columns - columns[0])
        rows, columns = (values[gap <= np.quantile(gap, 0.3)] for values in (rows, columns))
    spread = log_uniform(0.003, 0.05, random) if random.random() < 0.5 else random.uniform(0.2, 0.8)
    depths = distance * log_uniform(0.3, 3, random) * np.exp(random.normal(0, spread, len(rows)))
    radii = (random.random((len(rows), 2)) * random.uniform(0.5, 4.8)).astype(int)
    strays = np.zeros_like(raw)
    for row, column, depth, axes in zip(rows.tolist(), columns.tolist(), depths.tolist(), radii.tolist(), strict=True):
        cv2.ellipse(strays, (column, row), axes, random.uniform(0, 180), 0, 360, (depth,), cv2.FILLED)
    drawn = (strays > 0) & where
    raw = raw.copy()
    raw[drawn] = strays[drawn] * np.exp(random.normal(0, 0.004, np.count_nonzero(drawn)))
    return raw


def hole_rims(raw: Array) -> Array:
    """A mask of the pixels on either side of a hole's outline."""
    return cv2.morphologyEx((raw > 0).view(np.uint8), cv2.MORPH_GRADIENT, disc(2)) > 0


def out_of_line(raw: Array, shift: tuple[float, float], stretch: float) -> Array:
    """Depth that misses the colour by `shift` pixels (right, down), and by `stretch` more at the sides."""
    height, width = raw.shape
    zoom = 2 * stretch / width
    move = np.array([[1 + zoom, 0, shift[0] - zoom * width / 2], [0, 1 + zoom, shift[1] - zoom * height / 2]])
    return cv2.warpAffine(raw, move, (width, height), flags=cv2.INTER_NEAREST)


def _patches_on(surface: Array, share: float, random: Generator) -> Array:
    if not surface.any():
        return surface
    return np.asarray(surface & patches(surface.shape, share, log_uniform(8, 70, random), random))
