"""The same method on flipped and recoloured frames. A robust one scores the same."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation.cases import Case


def _flipped(case: Case, axis: int) -> Case:
    images = {name: getattr(case, name) for name in ("rgb", "raw", "truth", "mask")}
    centre = "cx" if axis else "cy"
    camera = replace(case.camera, **{centre: case.truth.shape[axis] - 1 - getattr(case.camera, centre)})
    flipped = {name: np.flip(image, axis).copy() for name, image in images.items() if image is not None}
    return replace(case, camera=camera, edges=None, planes=None, **flipped)


def _in_hsv(case: Case, *, hue: float = 0, saturation: float = 1) -> Case:
    hsv = cv2.cvtColor(case.rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + hue) % 360
    hsv[..., 1] = hsv[..., 1] * saturation
    return replace(case, rgb=_levels(255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)))


def _levels(values: Array) -> Array:
    return np.asarray(np.rint(values).clip(0, 255).astype(np.uint8))


CHANGES: dict[str, Callable[[Case], Case]] = {
    "mirrored": lambda case: _flipped(case, 1),
    "upside down": lambda case: _flipped(case, 0),
    "contrast x1.5": lambda case: replace(case, rgb=_levels(128 + 1.5 * (case.rgb - 128.0))),
    "hue +60": lambda case: _in_hsv(case, hue=60),
    "saturation x0.5": lambda case: _in_hsv(case, saturation=0.5),
}
