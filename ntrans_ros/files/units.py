"""Between the numbers in a depth file, of whatever type, and metres."""

from pathlib import Path

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import read_depth
from ntrans_ros.geometry.depth import MILLIMETRES, check_plausible, is_measured, to_metres, to_uint16


def read_metres(path: Path, units_per_metre: float | None = None) -> Array:
    """A depth file as float32 metres, with 0 where there is no reading.

    Args:
        path: A file in any format that `read_depth` takes.
        units_per_metre: If None, integers are millimetres and floats are metres.

    Raises:
        NTransError: The file is not depth, or no unit was given and the assumed one gives absurd distances.
    """
    return checked_metres(path, read_depth(path), units_per_metre)


def checked_metres(path: Path, numbers: Array, units_per_metre: float | None) -> Array:
    """`read_metres` for a file that was read already."""
    metres = numbers_to_metres(numbers, units_per_metre)
    if units_per_metre is None:
        try:
            check_plausible(metres, "set --depth-scale to the number of depth units in a metre")
        except NTransError as error:
            raise NTransError(f"{path}: {error}") from error
    return metres


def numbers_to_metres(numbers: Array, units_per_metre: float | None) -> Array:
    """`to_metres` for every type of number."""
    if numbers.dtype.kind == "f" or numbers.dtype == np.uint16:
        return to_metres(numbers, units_per_metre)
    if numbers.max() <= np.iinfo(np.uint16).max:  # a sensor's 16 bits in another type, with their mark for no reading
        return to_metres(numbers.clip(0).astype(np.uint16), units_per_metre)
    return to_metres(numbers.astype(np.float32), units_per_metre or MILLIMETRES)


def metres_to_numbers(metres: Array, original: Array, units_per_metre: float | None) -> Array:
    """Depth in the type and unit of a file's `original` numbers. A reading that is unchanged keeps every digit."""
    numbers: Array
    if original.dtype.kind == "f":
        numbers = metres.astype(np.promote_types(original.dtype, np.float32)) * (units_per_metre or 1)
    elif original.dtype == np.uint16:
        numbers = to_uint16(metres, units_per_metre or MILLIMETRES)
    else:
        whole = np.rint(metres.astype(float) * (units_per_metre or MILLIMETRES))
        numbers = np.where((whole > 0) & (whole < np.iinfo(original.dtype).max), whole, 0).astype(original.dtype)
    if original.shape == metres.shape:
        unchanged = is_measured(metres) & (metres == numbers_to_metres(original, units_per_metre))
        np.copyto(numbers, original, where=unchanged)
    return numbers
