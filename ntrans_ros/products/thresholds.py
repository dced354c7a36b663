"""What marks and what clears."""

from typing import NamedTuple

SAME_SURFACE = 0.04
"""The relative difference in depth up to which two readings are of one surface."""
_FARTHEST_MAPPED = 4.0  # metres; beyond, a depth camera cannot tell a low box from the floor


class Thresholds(NamedTuple):
    """The node's parameters of the same names describe each."""

    max_range: float = 6.0
    voxel_size: float = 0.05
    min_voxel_pixels: int = 3
    min_voxel_area: float = 0.00015
    max_uncertainty: float = 0.08
    clearing_sigmas: float = 2.0
    clear_through_filled: bool = False
    min_height: float = 0.1
    max_height: float = 1.5
    step_height: float = 0.04
    footprint: tuple[tuple[float, float], ...] = ()
    """The corners of the robot's outline, as x and y in its base frame."""

    @property
    def reach(self) -> float:
        """The distance over the ground up to which the costmap is filled."""
        return min(self.max_range, _FARTHEST_MAPPED)
