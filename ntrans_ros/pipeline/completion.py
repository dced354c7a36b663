"""What completing a frame gives."""

from dataclasses import dataclass

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.pipeline.camera import Camera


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

    def points(self) -> Array:
        """HxWx3 float32 metres in the camera's optical frame; NaN where the depth is not finite."""
        if self.camera is None:
            raise NTransError("3D points need intrinsics: pass camera= to complete()")
        return self.camera.points(self.depth)
