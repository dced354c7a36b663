"""What can be scored: our model, the baselines, and folders of anyone's predictions."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation import baselines
from ntrans_ros.evaluation.cases import Case
from ntrans_ros.files.images import read_depth
from ntrans_ros.files.names import frame_name, images_by_frame
from ntrans_ros.files.units import numbers_to_metres
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.inference.completer import Completer
from ntrans_ros.removal.hiding import hide_object


class Answer(NamedTuple):
    """What a method finds."""

    depth: Array
    sigma: Array | None = None
    trusted: Array | None = None
    """bool."""


Method = Callable[[Case], Answer]

_TYPICAL_DEPTH = 2.3  # metres; the constant with the least REL on NYUv2's training frames


def model_method(completer: Completer, *, colour_only: bool = False) -> Method:
    """Our model, as `Completer.complete` gives it."""

    def method(case: Case) -> Answer:
        result = completer.complete(case.rgb, None if colour_only else case.raw, camera=case.camera, remove=case.mask)
        return Answer(result.depth, result.uncertainty, result.trusted)

    return method


def network_alone(completer: Completer) -> Method:
    """Removal without the planes."""

    def method(case: Case) -> Answer:
        assert case.mask is not None
        result = completer.complete(*hide_object(case.rgb, case.raw, case.mask)[:2])
        return Answer(result.depth, result.uncertainty)

    return method


def baseline_methods(task: str = "complete") -> dict[str, Method]:
    """What users have without a network. For removal, the filters lack exactly the object's pixels."""
    if task == "colour":
        return {f"always {_TYPICAL_DEPTH} m": lambda case: Answer(np.full_like(case.truth, _TYPICAL_DEPTH))}
    nearest = {"nearest pixel": _filtering(baselines.nearest_pixel)}
    if task == "enlarge":
        return nearest | {"bilinear": _bilinear}
    if task == "repair":
        sensor = {"the sensor": _filtering(np.asarray)}
        return sensor | nearest | {"speckle and median": _filtering(baselines.speckle_and_median)}
    return nearest | {"cv2.inpaint": _filtering(baselines.inpaint)}


def realsense_spatial() -> Method:
    """The RealSense SDK's spatial filter, then the nearest pixel.

    Raises:
        ImportError: pyrealsense2 is not installed, or does not load.
    """
    from ntrans_ros.evaluation.realsense import RealSenseFilters

    def smoothed(metres: Array) -> Array:
        return baselines.nearest_pixel(to_metres(RealSenseFilters(metres.shape, ["spatial"])(to_uint16(metres))))

    return _filtering(smoothed)


def saved_predictions(folder: Path, units_per_metre: float | None) -> Method:
    """A depth file for each frame, and perhaps NAME_uncertainty and NAME_trusted, as `ntrans complete` writes them.

    Unless `units_per_metre` is given, integers are in the data set's unit, and floats are metres.
    """
    files = images_by_frame(folder)
    if not files:
        raise NTransError(f"there are no predictions in {folder}")

    def read(name: str, case: Case, units: float | None) -> Array | None:
        if name not in files:
            return None
        numbers = read_depth(files[name])
        metres = numbers_to_metres(numbers, units or (None if numbers.dtype.kind == "f" else case.units_per_metre))
        return cv2.resize(metres, case.truth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def method(case: Case) -> Answer:
        name = frame_name(Path(f"{case.name}.png"))
        if (depth := read(name, case, units_per_metre)) is None:
            raise NTransError(f"{folder} has no prediction for the frame {case.name}")
        trusted = read(f"{name}_trusted", case, units_per_metre)
        return Answer(depth, read(f"{name}_uncertainty", case, None), None if trusted is None else trusted > 0)

    return method


def _filtering(apply: Callable[[Array], Array]) -> Method:
    return lambda case: Answer(apply(case.readings()))


def _bilinear(case: Case) -> Answer:
    return Answer(cv2.resize(baselines.nearest_pixel(case.raw), case.truth.shape[::-1]))
