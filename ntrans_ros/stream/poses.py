"""Where frames of reference are, over time."""

from typing import Protocol

from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.stream.intake import Capture


class NoPoseError(NTransError):
    """TF cannot say where a frame was. The message says why."""


class Poses(Protocol):
    """The node's TF, or a bag's."""

    def find(self, parent: str, child: str, capture: Capture, *, wait: bool = True) -> Pose:
        """The child's pose in the parent at the depth image's stamp. With `wait`, a late transform is waited for.

        Raises:
            NoPoseError: If it is not known.
        """
