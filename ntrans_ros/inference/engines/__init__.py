"""Ways to run the frame model.

An engine takes HxWx3 uint8 colour and HxW float32 metres, and returns new arrays of the depth's shape.
For a batch, all have a further first axis.
"""

from collections.abc import Callable
from typing import TypeAlias

from ntrans_ros.arrays import Array

Engine: TypeAlias = Callable[[Array, Array], list[Array]]


def as_batch(rgb: Array, depth: Array) -> tuple[Array, Array]:
    """An engine's inputs in the model's shapes."""
    return rgb.reshape(-1, *rgb.shape[-3:]), depth.reshape(-1, 1, *depth.shape[-2:])
