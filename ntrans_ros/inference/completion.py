"""What completing a frame gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import in_mid_air, is_measured
from ntrans_ros.inference.options import Options

_REJECTED = 0.04  # of the depth; denoising moves a reading by less


@dataclass(frozen=True)
class Completion:
    """Maps of the colour image's size."""

    depth: Array
    """float32 metres."""
    uncertainty: Array
    """float32; one standard deviation in metres."""
    indeterminacy: Array
    """float32 in [0, 1]: 1 in a hole, and else how far a measurement lies from its surroundings."""
    raw: Array
    """float32 metres as the sensor gave them: 0 where missing, and REP 117's infinities as they were."""
    camera: Camera | None = None
    paint: Callable[[], Array] | None = field(default=None, repr=False)
    blind: bool = False
    """The sensor answered for too few pixels, so nothing was completed."""
    options: Options = field(default_factory=Options)

    @cached_property
    def measured(self) -> Array:
        """bool; where the sensor gave a reading, and `depth` holds it or its repair."""
        return np.asarray(is_measured(self.raw) & np.isfinite(self.depth))

    @cached_property
    def corrected(self) -> Array:
        """bool; where a reading was rejected and replaced, not merely denoised."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.measured & (np.abs(self.depth - self.raw) > _REJECTED * self.depth))

    @cached_property
    def trusted(self) -> Array:
        """bool; where sigma is under `max_relative_uncertainty` of the depth, and the pixel is not in mid-air."""
        sure = self.uncertainty < self.options.max_relative_uncertainty * self.depth
        return np.asarray(sure & ~in_mid_air(self.depth))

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
