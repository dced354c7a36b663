"""Random numbers and random fields that the sensors share."""

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array


def log_uniform(low: float, high: float, random: Generator) -> float:
    """A number that is as likely in one octave as in another."""
    return float(low * (high / low) ** random.random())


def sometimes(chance: float, value: float, random: Generator) -> float:
    """The value, with this chance, and otherwise 0."""
    return value if random.random() < chance else 0.0


def smooth_noise(shape: tuple[int, ...], length: float, random: Generator) -> Array:
    """Noise with a deviation near 1, whose bumps are about `length` pixels wide."""
    if length <= 1:
        return random.standard_normal(shape, np.float32)
    cells = random.standard_normal([int(side / length) + 2 for side in shape], np.float32)
    return cv2.resize(cells * np.float32(1.15), shape[::-1], interpolation=cv2.INTER_CUBIC)


def patches(shape: tuple[int, ...], share: float, length: float, random: Generator) -> Array:
    """A mask of ragged patches, about `length` pixels wide, that cover this share of the picture."""
    if not 0 < share < 1:
        return np.full(shape, share >= 1)
    field = smooth_noise(shape, length, random) + 0.3 * smooth_noise(shape, max(3, length / 6), random)
    return np.asarray(field < np.quantile(field[::7, ::7], share))


def pixel_grid(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Each pixel's column and row, as `cv2.remap` takes them."""
    rows, columns = np.indices(shape, np.float32)
    return columns, rows


def disc(radius: int) -> Array:
    """A round kernel for growing and shrinking."""
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
