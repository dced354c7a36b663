"""Ways to run the models. Each gives new arrays, and any thread may call it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ntrans_ros.arrays import Array
from ntrans_ros.model.architecture import Architecture


class Task(NamedTuple):
    """What `FrameModel` takes for one frame."""

    rgb: Array
    """HxWx3 uint8."""
    depth: Array
    """HxW float32 metres, and 0 where missing."""
    noise: tuple[float, float]
    factor: int


class Engine(Protocol):
    """One network on one device."""

    architecture: Architecture

    def complete(self, tasks: Sequence[Task]) -> list[list[Array]]:
        """Each task's depth, uncertainty and indeterminacy. The tasks differ only in their pixels."""

    def from_colour(self, view: Array) -> list[Array]:
        """Depth and uncertainty at stride 8, from a picture of the size VIEW."""
