"""Ways to run the frame model. An engine takes HxWx3 uint8 colour and HxW float32 metres, and returns new arrays."""

from collections.abc import Callable
from typing import TypeAlias

from ntrans_ros.arrays import Array

Engine: TypeAlias = Callable[[Array, Array], list[Array]]
