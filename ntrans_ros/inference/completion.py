"""What completing a frame gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera


@dataclass(frozen=True)
class Completion:
    """Maps of the colour image's size."""

    depth: Array
    """float32 metres."""
    uncertainty: Array
    """float32; one standard deviation in metres."""
    indeterminacy: Array
    """float32 in [0, 1]: 1 in a hole, and else how far a measurement lies from its surroundings."""
    measured: Array
    """bool; where `depth` is the sensor's own value."""
    camera: Camera | None = None
    paint: Callable[[], Array] | None = field(default=None, repr=False)

    @cached_property
    def image(self) -> Array:
        """HxWx3 uint8 RGB with the removed object painted out. It is made when first asked for."""
        if self.paint is None:
            raise NTransError("only a removal has an image: pass remove= to complete()")
        return self.paint()

    def points(self) -> Array:
        """HxWx3 float32 metres in the camera's optical frame; NaN where the depth is not finite."""
        if self.camera is None:
            raise NTransError("3D points need intrinsics: pass camera= to complete()")
        return self.camera.points(self.depth)
