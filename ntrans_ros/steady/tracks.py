"""Patches of one glance, followed back into the glance before."""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.glance import HEIGHT, WIDTH, Glance

_SIDE = 10  # the patches tile the glance
CENTRES = np.mgrid[_SIDE // 2 : HEIGHT : _SIDE, _SIDE // 2 : WIDTH : _SIDE][::-1].reshape(2, -1).T
"""Each patch's column and row."""
_LEAST_TEXTURE = 2e-5  # OpenCV's smallest eigenvalue
_CLEAR_SLOPE = 3.0  # grey levels a pixel; steeper ones place a patch no better


class Tracks(NamedTuple):
    """One row for each patch that could be followed."""

    patch: Array
    """Indices into CENTRES."""
    source: Array
    """Its column and row before."""
    firmness: Array
    """2x2, up to 1: how well the source is known in each direction. An edge says nothing along itself."""
    ratio: Array
    """Its depth before, over its depth now."""


def at_centres(image: Array) -> Array:
    """A glance's map at each patch."""
    return image[CENTRES[:, 1], CENTRES[:, 0]]


def follow_back(now: Glance, before: Glance, expected: Array) -> Tracks:
    """Search for each patch around the column and row where it is expected."""
    sources, found, _ = cv2.calcOpticalFlowPyrLK(
        now.grey,
        before.grey,
        CENTRES.astype(np.float32),
        expected.clip(-WIDTH, 2 * WIDTH).astype(np.float32, order="C"),
        winSize=(8, 8),
        maxLevel=2,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
        minEigThreshold=_LEAST_TEXTURE,
    )
    depths = cv2.remap(before.depth, sources[None], None, cv2.INTER_LINEAR, borderValue=(np.nan,))[0]
    ratios = depths / at_centres(now.depth)
    patch = np.flatnonzero((found[:, 0] > 0) & (np.abs(np.log(ratios)) < 1))
    return Tracks(patch, sources[patch], _firmness(now.grey)[patch], ratios[patch])


def _firmness(grey: Array) -> Array:
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    products = across * across, across * down, down * down
    xx, xy, yy = (at_centres(cv2.blur(product, (7, 7))) for product in products)
    return np.asarray((np.array([xx, xy, xy, yy]) / (xx + yy + _CLEAR_SLOPE**2)).T.reshape(-1, 2, 2))
