"""Surface patterns. They have edges of their own, so colour edges do not give depth edges away."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.noise import log_uniform, smooth_noise

SIDE = 192


def random_colour(random: Generator) -> Array:
    """Mostly muted, as rooms are."""
    colour = random.uniform(0.15, 0.95) + random.normal(0, 0.04 if random.random() < 0.5 else 0.2, 3)
    return np.asarray(colour.clip(0.02, 1), np.float32)


def random_texture(random: Generator, photos: Sequence[Array] = ()) -> Array:
    """SIDExSIDEx3 in [0, 1]: a pattern or, half of the time, a piece of one of the uint8 photographs."""
    if len(photos) and random.random() < 0.5:
        return _from_photo(photos[int(random.integers(len(photos)))], random)
    return _pattern(random)


def _from_photo(photo: Array, random: Generator) -> Array:
    side = max(1, int(min(photo.shape[:2]) * random.uniform(0.15, 0.7)))
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    piece = cv2.resize(photo[top : top + side, left : left + side], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    contrast = min(1, random.uniform(0.15, 1.5))
    return np.asarray(piece * np.float32(contrast / 255) + (1 - contrast) * random_colour(random))


def _pattern(random: Generator) -> Array:
    """Plain, grained, striped, tiled, mottled, or with patches and lettering like posters and labels."""
    kind = random.integers(6)
    base, other = random_colour(random), random_colour(random)
    grain = cv2.resize(random.standard_normal(tuple(2 ** random.integers(1, 8, 2)), np.float32), (SIDE, SIDE))
    phase = np.arange(SIDE) / 2 ** random.integers(3, 7) % 1
    mix = np.zeros((SIDE, SIDE), np.float32)
    if kind == 1:
        mix[:] = 0.2 * grain + 0.3
    elif kind == 2:
        mix[:] = phase < random.random()
    elif kind == 3:
        mix[:] = np.minimum.outer(phase, phase) < 0.1
    elif kind == 4:
        mix[:] = 0.5 + 0.15 * sum(smooth_noise(mix.shape, length, random) for length in (2, 6, 20))
    texture = base + (other - base) * (mix * random.random())[..., None]
    for _ in range(random.integers(4, 20) if kind == 5 else 0):
        (left, top), (width, height) = random.integers(SIDE, size=2), random.integers(2, 45, 2)
        texture[top : top + height, left : left + width] = random_colour(random)
        lettering = np.zeros((SIDE, SIDE), np.uint8)
        word = "".join(map(chr, random.integers(48, 123, random.integers(7))))
        cv2.putText(lettering, word, (int(left), int(top + height)), cv2.FONT_HERSHEY_SIMPLEX, height / 60, (255,))
        texture[lettering > 127] = other
    return np.asarray((texture * (1 + log_uniform(0.008, 0.06, random) * grain)[..., None]).clip(0, 1), np.float32)
