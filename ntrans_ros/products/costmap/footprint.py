"""The robot's own outline, inside which nothing is an obstacle."""

import json

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError

Footprint = tuple[tuple[float, float], ...]
_MOST_CORNERS = 64
_LARGEST = 20.0  # metres


def parse_footprint(text: str) -> Footprint:
    """From Nav2's notation, "[[x, y], [x, y], ...]" in metres. Empty text, or "[]", gives none.

    Raises:
        NTransError: If it is anything else.
    """
    try:
        corners = np.array(json.loads(text.strip() or "[]"), float)
    except (ValueError, TypeError, OverflowError, RecursionError):
        corners = np.zeros(1)
    if corners.shape == (0,):
        return ()
    if corners.shape[1:] != (2,) or not 3 <= len(corners) <= _MOST_CORNERS or not (np.abs(corners) < _LARGEST).all():
        raise NTransError(
            f"a footprint is '[[x, y], [x, y], ...]', with 3 to {_MOST_CORNERS} corners in metres, not {text[:80]!r}"
        )
    return tuple((x, y) for x, y in corners.tolist())


def outside(footprint: Footprint, points: Array) -> Array:
    """Whether each of the 2xN or 3xN points has an even number of the outline's sides ahead of it."""
    x, y = points[:2]
    even = np.ones(len(x), bool)
    for (x0, y0), (x1, y1) in zip(footprint, footprint[1:] + footprint[:1], strict=True):
        if y0 != y1:
            even ^= ((y < y0) != (y < y1)) & (x < x0 + (y - y0) * ((x1 - x0) / (y1 - y0)))
    return even
