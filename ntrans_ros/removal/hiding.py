"""Hiding an object from the network, so that it fills in what lies behind."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.depth import same_proportions

_MARGIN = 4  # pixels at 640x480; masks are often a little too tight
_LEAST_MARGIN = 3
_PAINTING_WIDTH = 160


def hide_object(rgb: Array, metres: Array, mask: Array) -> tuple[Array, Array, Array]:
    """New colour and depth that hold nothing of the pixels under and just around the mask, and where those are."""
    mask = _marked(mask, metres.shape)
    side = 2 * max(_LEAST_MARGIN, round(_MARGIN * max(mask.shape) / 640)) + 1
    hidden = cv2.dilate(mask, np.ones((side, side), np.uint8))
    return _smear_over(rgb, hidden), np.where(hidden, np.float32(0), metres), hidden.view(bool)


def _marked(mask: Array, shape: tuple[int, ...]) -> Array:
    """0 or 1 at the picture's size. A segmenter's mask is often smaller, and may hold probabilities."""
    if mask.ndim != 2 or mask.dtype.kind not in "buif" or not mask.size or not same_proportions(mask.shape, shape):
        raise NTransError(f"the remove mask has shape {mask.shape}, but the colour image has {shape}")
    marked = np.ascontiguousarray(mask > 0.5 if mask.dtype.kind == "f" else mask != 0)
    if marked.shape != shape:
        how = cv2.INTER_AREA if marked.size > shape[0] * shape[1] else cv2.INTER_LINEAR
        marked = cv2.resize(marked.astype(np.float32), shape[::-1], interpolation=how) > 0
    return marked.view(np.uint8)


def _smear_over(rgb: Array, hidden: Array) -> Array:
    """A copy whose hidden pixels are a smooth continuation of the colours around them. `hidden` is uint8."""
    height, width = hidden.shape
    scale = min(1, _PAINTING_WIDTH / max(height, width))
    small = (max(1, round(scale * width)), max(1, round(scale * height)))
    touched = cv2.resize(hidden.astype(np.float32), small, interpolation=cv2.INTER_AREA) > 0
    visible = cv2.bitwise_and(rgb, rgb, mask=1 - hidden)
    background = cv2.resize(visible, small, interpolation=cv2.INTER_AREA)
    painted = cv2.resize(cv2.inpaint(background, touched.view(np.uint8), 2, cv2.INPAINT_TELEA), (width, height))
    return cv2.copyTo(painted, hidden, visible)
