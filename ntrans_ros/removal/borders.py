"""Where one plane gives way to another behind an object. A border is a line in the picture."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.planes import fit_linear

_NEAR = np.ones((7, 7), np.uint8)  # planes this close are neighbours
_AROUND = np.ones((21, 21), np.uint8)
_LEAST_CONTACT = 8  # cells
_MOST_STRAYS = 0.06
_MOST_REFINEMENTS = 8
_ROUNDS = 3


class Border(NamedTuple):
    """Plane `first` lies where `line` times the ray is positive, and `second` on the other side."""

    first: int
    second: int
    line: Array
    is_crease: bool


def find_borders(planes: Array, labels: Array, rays: Array) -> list[Border]:
    """A line for each two neighbours that one parts: where they meet, or else the edge where one hides the other."""
    members = [(labels == index).view(np.uint8) for index in range(len(planes))]
    near = [cv2.dilate(cells, _NEAR) for cells in members]
    borders = []
    for first, second in combinations(range(len(planes)), 2):
        contact = members[first] & near[second] | members[second] & near[first]
        if np.count_nonzero(contact) < _LEAST_CONTACT:
            continue
        around = cv2.dilate(contact, _AROUND) & (members[first] | members[second]) > 0
        points, sides = rays[around], np.where(labels[around] == first, np.float32(1), np.float32(-1))
        crease = planes[first] - planes[second]
        crease = min(crease, -crease, key=lambda line: _strays(line, points, sides))
        if _strays(crease, points, sides) < _MOST_STRAYS:
            borders.append(Border(first, second, crease, is_crease=True))
        elif _strays(edge := _parting_line(points, sides), points, sides) < _MOST_STRAYS:
            borders.append(Border(first, second, edge, is_crease=False))
    return borders


def keep_to_sides(labels: Array, rays: Array, borders: list[Border]) -> Array:
    """Hand each pixel that lies across one of its plane's borders to the plane on that side. `rays` is ...x3."""
    labels, sides = labels.copy(), [rays @ border.line > 0 for border in borders]
    for _ in range(_ROUNDS):
        before = labels.copy()
        for border, side in zip(borders, sides, strict=True):
            np.copyto(labels, border.second, where=(labels == border.first) & ~side)
            np.copyto(labels, border.first, where=(labels == border.second) & side)
        if np.array_equal(labels, before):
            break
    return labels


def _strays(line: Array, points: Array, sides: Array) -> float:
    """The larger share of either plane's points that lies on the wrong side."""
    wrong = points @ line * sides <= 0
    return max(float(wrong[sides > 0].mean()), float(wrong[sides < 0].mean()))


def _parting_line(points: Array, sides: Array) -> Array:
    """Newton steps on the squared hinge loss, until that stops falling."""
    line, error, active = np.zeros(3), np.inf, np.ones(len(points), bool)
    for _ in range(_MOST_REFINEMENTS):
        fitted = fit_linear(points, sides, active)
        shortfall = np.maximum(1 - points @ fitted * sides, 0)
        if shortfall @ shortfall >= error:
            break
        line, error, active = fitted, shortfall @ shortfall, shortfall > 0
    return line.astype(np.float32)
