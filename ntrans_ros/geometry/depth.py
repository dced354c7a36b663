"""Units and validity of depth: the one place that decides them."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError

MILLIMETRES = 1000.0
_SATURATED = 65535  # some drivers send this for "no reading"
_PLAUSIBLE = (0.05, 100)  # metres


def to_metres(depth: Array, units_per_metre: float | None = None) -> Array:
    """A new float32 array: positive metres where measured, 0 where missing, and REP 117's infinities as they were.

    Unless `units_per_metre` says otherwise, uint16 is millimetres and floats are metres.
    What a masked array masks is missing.
    """
    depth = np.ma.filled(depth, 0)
    if depth.dtype.kind == "u" and depth.dtype.itemsize == 2:
        metres = depth.astype(np.float32, order="C")
        metres /= np.float32(units_per_metre or MILLIMETRES)
        if depth.max(initial=0) == _SATURATED:
            metres[depth == _SATURATED] = 0
        return metres
    if depth.dtype.kind != "f":
        raise NTransError(f"depth must be uint16 millimetres or float metres, not {depth.dtype}")
    with np.errstate(over="ignore"):
        metres = np.fmax(depth, 0, dtype=np.float32, order="C")  # NaN and negative values become 0
    metres[depth == -np.inf] = -np.inf
    return metres / np.float32(units_per_metre) if units_per_metre else metres


def is_measured(metres: Array) -> Array:
    """Where depth is positive and finite."""
    return (metres > 0) & (metres < np.inf)


def to_uint16(metres: Array, units_per_metre: float = MILLIMETRES) -> Array:
    """Rounded to whole units. What 16 bits cannot hold becomes 0, "no reading", rather than a wrong range."""
    units = np.rint(metres * np.float32(units_per_metre))
    return np.asarray(np.where((units > 0) & (units < _SATURATED), units, 0), np.uint16)


def same_proportions(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether images of these heights and widths can show the same view."""
    return abs(first[1] * second[0] / (first[0] * second[1]) - 1) <= 0.02


def check_proportions(depth: Array, shape: tuple[int, ...]) -> None:
    """Refuse depth that cannot be registered to a colour image of this height and width."""
    height, width = depth.shape
    if not same_proportions(depth.shape, shape):
        raise NTransError(
            f"depth is {width}x{height} and colour is {shape[1]}x{shape[0]}: their proportions differ, "
            "so the depth is not registered to the colour image"
        )


def resize_depth(metres: Array, shape: tuple[int, int]) -> Array:
    """Bring registered depth to the colour image's size, without blending surfaces or losing sparse points."""
    height, width = metres.shape
    if (height, width) == shape:
        return metres
    check_proportions(metres, shape)
    resized: Array = cv2.resize(metres, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if height > shape[0]:
        rows, columns = np.nonzero(metres)
        target = (((rows + 0.5) * shape[0] / height).astype(int), ((columns + 0.5) * shape[1] / width).astype(int))
        resized[target] = np.where(resized[target] == 0, metres[rows, columns], resized[target])
    return resized


def check_plausible(metres: Array, remedy: str, fewest: float = 0) -> float:
    """The median reading, or 1 if there is none. Under `fewest` readings are strays, which tell no unit.

    Raises:
        NTransError: If the median shows that the unit is not the one assumed.
    """
    glance = metres[::8, ::8]
    readings = glance[is_measured(glance)]
    if readings.size < 100:
        readings = metres[is_measured(metres)]
    median = float(np.median(readings)) if readings.size else 1.0
    is_plausible = _PLAUSIBLE[0] <= median <= _PLAUSIBLE[1]
    if not is_plausible and is_measured(metres).sum() >= fewest:
        raise NTransError(f"the median depth is {median:.4g} m, outside {_PLAUSIBLE[0]}-{_PLAUSIBLE[1]} m: {remedy}")
    return median


def in_mid_air(metres: Array, step: float = 0.03) -> Array:
    """Where log depth steps by over `step` from both neighbours, up on one side and down on the other.

    Such a pixel hangs between two surfaces. Rows and columns count, and a neighbour with no depth does not.
    """
    depth = np.where(is_measured(metres), metres, np.float32("nan"))
    beyond, hanging = depth * np.float32(np.exp(step)), np.zeros(depth.shape, bool)
    for values, limits, found in ((depth, beyond, hanging), (depth.T, beyond.T, hanging.T)):
        rises, falls = values[1:] > limits[:-1], values[:-1] > limits[1:]
        found[1:-1] |= (rises[:-1] & rises[1:]) | (falls[:-1] & falls[1:])
    return hanging
