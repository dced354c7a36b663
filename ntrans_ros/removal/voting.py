"""Which plane lies behind each cell of a hole, as the cells along its rim see it."""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.planes import NO_PLANE
from ntrans_ros.removal.borders import Border, keep_to_sides

_MOST_VOTERS = 200
_SOFTENING = 4.0  # squared cells
_TRUST = (0.45, 0.8)  # the shares of the vote at which a plane starts to count, and counts in full
_ENCLOSED = 0.85
_EXPLAINED = 0.97


class Verdict(NamedTuple):
    """Maps over the cells."""

    labels: Array
    trust: Array
    """From 0 to 1: how far the rim near the cell consists of its plane and that plane's neighbours."""
    enclosed: Array
    """Nearly the whole rim of the cell's hole is its plane and planes that meet it, as in a room's corner."""
    explained: Array
    """All of that rim is its plane and planes across a straight border, which may be a step: there is no clutter."""


def vote(labels: Array, count: int, borders: list[Border], rays: Array, distance: Array) -> Verdict:
    """`labels` number `count` planes. `distance` is to the nearest hole, in cells."""
    rim, asked = (distance > 1) & (distance < 3), distance < 2
    ballots = (labels[rim][:, None] == [*range(count), NO_PLANE]).astype(np.float32)
    step = len(ballots) // _MOST_VOTERS + 1
    votes = _loudness(np.argwhere(asked), np.argwhere(rim)[::step]) @ ballots[::step]
    chosen = keep_to_sides(votes[:, :-1].argmax(axis=1), rays[asked], borders)
    neighbours = _neighbours(count, borders)
    share = (votes * neighbours[chosen]).sum(axis=1) / np.maximum(votes.sum(axis=1), 1e-20)

    holes, hole_of = cv2.connectedComponents((distance < 3).view(np.uint8))
    rims = np.zeros((holes, count + 1), np.float32)
    np.add.at(rims, hole_of[rim].astype(int), ballots)
    creases = _neighbours(count, [border for border in borders if border.is_crease])
    rims /= np.maximum(rims.sum(axis=1, keepdims=True), 1)
    enclosed, explained = rims @ creases.T > _ENCLOSED, rims @ neighbours.T > _EXPLAINED

    verdict = Verdict(*(np.zeros(labels.shape, kind) for kind in (np.int16, np.float32, np.uint8, np.uint8)))
    own = hole_of[asked].astype(int), chosen
    verdict.labels[asked], verdict.enclosed[asked], verdict.explained[asked] = chosen, enclosed[own], explained[own]
    verdict.trust[asked] = np.clip((share - _TRUST[0]) / (_TRUST[1] - _TRUST[0]), 0, 1)
    return verdict


def _loudness(cells: Array, voters: Array) -> Array:
    """A vote falls with the fourth power of its distance."""
    cells, voters = cells.astype(np.float32), voters.astype(np.float32)
    squared = cells @ (-2 * voters.T)
    squared += np.square(cells).sum(axis=1, keepdims=True) + _SOFTENING
    squared += np.square(voters).sum(axis=1)
    return np.asarray(np.reciprocal(np.square(squared, out=squared), out=squared))


def _neighbours(count: int, borders: list[Border]) -> Array:
    """For each plane, 1 at itself and at each plane across a border; the last column, for no plane, is 0."""
    neighbours = np.eye(count, count + 1, dtype=np.float32)
    for border in borders:
        neighbours[border.first, border.second] = neighbours[border.second, border.first] = 1
    return neighbours
