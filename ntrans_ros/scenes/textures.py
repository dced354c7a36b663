"""Surface patterns. They have edges of their own, so colour edges do not give depth edges away."""

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array

SIDE = 128


def random_colour(random: Generator) -> Array:
    """Mostly muted, as rooms are."""
    return np.asarray((random.uniform(0.15, 0.95) + random.normal(0, random.choice([0.04, 0.2]), 3)).clip(0.02, 1))


def random_texture(random: Generator) -> Array:
    """SIDExSIDEx3 in [0, 1]: plain, grained, striped, tiled, or with patches like posters and labels."""
    kind = random.integers(5)
    base, other = random_colour(random), random_colour(random)
    grain = cv2.resize(random.standard_normal(2 ** random.integers(1, 8, 2)), (SIDE, SIDE))[..., None]
    y, x = np.mgrid[:SIDE, :SIDE, :1][:2] / 2 ** random.integers(3, 7) % 1
    mix = [0 * x, (0.2 * grain + 0.3).clip(0, 1), x < random.random(), np.minimum(x, y) < 0.1, 0 * x][kind]
    texture = (base + (other - base) * mix * random.random()) * (1 + 0.02 * grain)
    for _ in range(random.integers(2, 14) if kind == 4 else 0):
        (left, top), (width, height) = random.integers(SIDE, size=2), random.integers(2, 45, 2)
        texture[top : top + height, left : left + width] = random_colour(random)
    return np.asarray(texture.clip(0, 1), np.float32)
