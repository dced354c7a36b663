"""Hiding an object from the network, so that it fills in what lies behind."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError

_MARGIN = 4  # pixels at 640x480; masks are often a little too tight
_PAINTING_WIDTH = 160


def hide_object(rgb: Array, metres: Array, mask: Array) -> tuple[Array, Array]:
    """New colour and depth that hold nothing of the pixels under and just around the mask."""
    height, width = metres.shape
    if mask.shape != metres.shape:
        raise NTransError(f"the remove mask has shape {mask.shape}, but the colour image has {metres.shape}")
    side = 2 * max(2, round(_MARGIN * width / 640)) + 1
    hidden = cv2.dilate((mask != 0).astype(np.uint8), np.ones((side, side), np.uint8))
    small = (_PAINTING_WIDTH, max(1, round(_PAINTING_WIDTH * height / width)))
    touched = cv2.resize(hidden.astype(np.float32), small, interpolation=cv2.INTER_AREA) > 0
    background = cv2.resize(rgb * (1 - hidden)[..., None], small, interpolation=cv2.INTER_AREA)
    painted = cv2.resize(cv2.inpaint(background, touched.view(np.uint8), 2, cv2.INPAINT_TELEA), (width, height))
    return np.where(hidden[..., None], painted, rgb), np.where(hidden, np.float32(0), metres)
