"""The depth behind a removed object: the planes around it, continued to their borders; elsewhere the network's."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.planes import NO_PLANE, segment_planes
from ntrans_ros.removal.borders import find_borders, keep_to_sides
from ntrans_ros.removal.voting import vote

_CELLS = 160  # along the picture's longer side
_MOST_PLANES = 8
_LEAST_PLANE = 25  # cells
_FLATNESS = 0.01
_FILLET = 0.04  # of the depth
_RING = 10  # cells, at least
_MOST_DOUBT = 0.03  # a filled cell with a larger relative sigma is no evidence of a plane
_LARGEST_CHANGE = 0.25  # to the network's depth, even in a room's corner
_LARGEST_LEAP = 1.0  # the same, where planes explain the whole rim
_CLUTTER_SHARE = 0.5  # of a plane's correction that is taken among clutter
_PLAUSIBLE, _INCREDIBLE = 0.5, 3.0  # in the network's sigmas
_MOST_RATIO = 4
_PLANE_SIGMA = (0.003, 0.6, 0.3)  # of the depth, of the network's sigma, and of the two answers' difference


class Background(NamedTuple):
    """The planes behind the object, within a window of the picture."""

    window: tuple[slice, slice]
    rays: Array
    """HxWx3."""
    planes: Array
    labels: Array
    """Each pixel's plane, or NO_PLANE."""


def restore_background(depth: Array, sigma: Array, measured: Array, hidden: Array, rays: Array) -> Background | None:
    """Improve the network's `depth` and `sigma` in place, where `hidden`. `rays` is 3xHxW."""
    step = max(1, round(max(depth.shape) / _CELLS))
    ring = max(_RING, round(0.3 * math.sqrt(np.count_nonzero(hidden)) / step))
    window = window_around(hidden, (ring + 1) * step)
    depth, sigma, measured, hidden = (image[window] for image in (depth, sigma, measured, hidden))
    pixel_rays = cv2.merge([axis[window] for axis in rays])
    size = (math.ceil(depth.shape[1] / step), math.ceil(depth.shape[0] / step))

    def shrunk(image: Array) -> Array:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)

    def grown(image: Array, how: int = cv2.INTER_LINEAR) -> Array:
        return cv2.resize(image, depth.shape[::-1], interpolation=how)

    with np.errstate(invalid="ignore"):
        cell_rays, inverse, doubt = shrunk(pixel_rays), shrunk(1 / depth), shrunk(sigma / depth * ~measured)
    hole = shrunk(hidden.astype(np.float32)) > 0
    distance = cv2.distanceTransform((~hole).view(np.uint8), cv2.DIST_L2, 3)
    usable = ~hole & (distance <= ring) & (doubt < _MOST_DOUBT) & (inverse > 0)
    planes, labels = segment_planes(
        cell_rays, inverse, usable, most=_MOST_PLANES, least_cells=_LEAST_PLANE, flatness=_FLATNESS
    )
    if not len(planes):
        return None
    planes, labels = _without_fillets(planes, labels, cell_rays, inverse)
    borders = find_borders(planes, labels, cell_rays)
    verdict = vote(labels, len(planes), borders, cell_rays, distance)

    hidden_rays = pixel_rays.reshape(-1, 3).compress(hidden.ravel(), axis=0)
    pixel_labels = keep_to_sides(grown(verdict.labels, cv2.INTER_NEAREST)[hidden], hidden_rays, borders)
    network, network_sigma = depth[hidden], sigma[hidden]
    planar_inverse = np.einsum("ij,ij->i", planes.take(pixel_labels, axis=0), hidden_rays)
    planar = 1 / np.maximum(planar_inverse, 1 / (_MOST_RATIO * network))  # a plane may run to its horizon
    gap = np.abs(planar - network)
    # Among clutter a plane may end anywhere, so it stands only as far as the network finds it plausible.
    surprise = gap / (network_sigma + _FLATNESS * network)
    plausible = _CLUTTER_SHARE * np.clip(2 - surprise / _PLAUSIBLE, 0, 1)
    allowed = np.maximum(verdict.enclosed * np.float32(_LARGEST_CHANGE), verdict.explained * np.float32(_LARGEST_LEAP))
    certain = gap < grown(allowed, cv2.INTER_NEAREST)[hidden] * network
    # A few pixels of which the network is wrongly sure must not leave a pit in a wall.
    sigma_nearby = cv2.dilate(sigma, np.ones((2 * step + 1,) * 2, np.uint8), iterations=2)[hidden]
    credible = np.clip(_INCREDIBLE - gap / (sigma_nearby + _FLATNESS * network), 0, 1)
    weight = np.maximum(certain * credible, grown(verdict.trust)[hidden] * plausible)
    depth[hidden] = network + weight * (planar - network)
    planar_sigma = _PLANE_SIGMA[0] * planar + _PLANE_SIGMA[1] * network_sigma + _PLANE_SIGMA[2] * gap
    sigma[hidden] = network_sigma + weight * (planar_sigma - network_sigma)

    all_labels = grown(labels.astype(np.int16), cv2.INTER_NEAREST)
    all_labels[hidden] = np.where(weight > 0, pixel_labels, NO_PLANE)
    return Background(window, pixel_rays, planes, all_labels)


def _without_fillets(planes: Array, labels: Array, rays: Array, inverse: Array) -> tuple[Array, Array]:
    """The repair rounds a noisy corner, and that strip passes for a plane. Its cells go to the larger planes."""
    for last in range(len(planes) - 1, 1, -1):
        own = labels == last
        misses = np.abs(planes[:last] @ rays[own].T / inverse[own] - 1)
        if misses.min(axis=0).max() < _FILLET:
            labels[own] = misses.argmin(axis=0)
            planes, labels = np.delete(planes, last, axis=0), labels - (labels > last)
    return planes, labels


def window_around(mask: Array, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns that hold the mask, and `margin` more on each side."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(max(0, top - margin), top + height + margin), slice(max(0, left - margin), left + width + margin)
