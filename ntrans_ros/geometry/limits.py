"""The frames that we accept."""

from ntrans_ros.errors import NTransError, UnusableStreamError

SMALLEST = (64, 48)
LARGEST = (4096, 3072)
MIN_MEASURED_PIXELS = 10


def check_size(name: str, height: int, width: int, *, smallest: tuple[int, int] = SMALLEST) -> None:
    """Refuse an image outside the limits, which hold for portrait and landscape alike."""
    sides = max(height, width), min(height, width)
    if not all(low <= side <= high for low, side, high in zip(smallest, sides, LARGEST, strict=True)):
        limits = " to ".join("{}x{}".format(*size) for size in (smallest, LARGEST))
        error = UnusableStreamError if sides[0] > LARGEST[0] or sides[1] > LARGEST[1] else NTransError
        raise error(f"{name} is {width}x{height}, outside the supported {limits}")
