"""What can be scored: our model, the baselines, and folders of anyone's predictions."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.cases import Case
from ntrans_ros.files.folders import frame_name, images_by_frame
from ntrans_ros.files.images import read_depth
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.inference.completer import Completer
from ntrans_ros.removal.hiding import hide_object

Answer = tuple[Array, Array | None]
"""Depth and, if the method has one, its standard deviation."""
Method = Callable[[Case], Answer]

_TYPICAL_DEPTH = 2.3  # metres; the constant with the least REL on NYUv2's training frames


def model_method(completer: Completer, *, colour_only: bool = False) -> Method:
    """Our model, as `Completer.complete` gives it."""

    def method(case: Case) -> Answer:
        result = completer.complete(case.rgb, None if colour_only else case.raw, camera=case.camera, remove=case.mask)
        return result.depth, result.uncertainty

    return method


def network_alone(completer: Completer) -> Method:
    """Removal without the planes."""

    def method(case: Case) -> Answer:
        assert case.mask is not None
        result = completer.complete(*hide_object(case.rgb, case.raw, case.mask)[:2])
        return result.depth, result.uncertainty

    return method


def baseline_methods(*, colour_only: bool) -> dict[str, Method]:
    """The filters get the depth with exactly the object's pixels taken out."""
    if colour_only:
        return {f"always {_TYPICAL_DEPTH} m": lambda case: (np.full_like(case.truth, _TYPICAL_DEPTH), None)}

    def visible(case: Case) -> Array:
        return np.where(np.isfinite(case.raw) & (True if case.mask is None else ~case.mask), case.raw, np.float32(0))

    return {
        "nearest pixel": lambda case: (baselines.nearest_pixel(visible(case)), None),
        "cv2.inpaint": lambda case: (baselines.inpaint(visible(case)), None),
    }


def saved_predictions(folder: Path, units_per_metre: float | None) -> Method:
    """A depth file for each frame, and perhaps NAME_uncertainty in metres, as `ntrans complete` writes them."""
    files = images_by_frame(folder)
    if not files:
        raise NTransError(f"there are no predictions in {folder}")

    def method(case: Case) -> Answer:
        name, size = frame_name(Path(f"{case.name}.png")), case.truth.shape[::-1]
        if name not in files:
            raise NTransError(f"{folder} has no prediction for the frame {case.name}")
        depth = cv2.resize(
            to_metres(read_depth(files[name]), units_per_metre), size, interpolation=cv2.INTER_NEAREST_EXACT
        )
        if not (file := files.get(f"{name}_uncertainty")):
            return depth, None
        return depth, cv2.resize(to_metres(read_depth(file)), size, interpolation=cv2.INTER_NEAREST_EXACT)

    return method
