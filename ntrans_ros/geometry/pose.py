"""Rigid transforms."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError


class Pose(NamedTuple):
    """Takes points from a child frame to its parent."""

    rotation: Array
    translation: Array

    @classmethod
    def parse(cls, text: str) -> "Pose":
        """From "x y z qx qy qz qw", in metres and a unit quaternion, as TF has it."""
        try:
            values = np.array([float(word) for word in text.replace(",", " ").split()])
        except ValueError:
            values = np.zeros(0)
        if len(values) != 7 or not (np.abs(values) < 1e6).all() or abs(np.linalg.norm(values[3:]) - 1) > 0.02:
            raise NTransError(f"a pose is 'x y z qx qy qz qw' with a unit quaternion, not {text!r}")
        return cls.from_numbers(values)

    @classmethod
    def from_numbers(cls, values: Array) -> "Pose":
        """From x, y, z, qx, qy, qz and qw."""
        x, y, z, w = values[3:] / np.linalg.norm(values[3:])
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
        return cls(rotation.astype(np.float32), values[:3].astype(np.float32))

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Pose":
        """From a 3x4 or 4x4 matrix that only rotates and translates."""
        matrix = np.asarray(matrix)
        if matrix.shape not in ((3, 4), (4, 4)) or matrix.dtype.kind not in "fiu" or not (np.abs(matrix) < 1e6).all():
            raise NTransError("a pose must be a 3x4 or 4x4 matrix of finite numbers")
        rotation = matrix[:3, :3].astype(np.float32)
        turns = np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) and np.linalg.det(rotation) > 0
        if not (turns and np.allclose(matrix[3:], [0, 0, 0, 1])):
            raise NTransError("a pose's matrix must hold a rotation, with the translation in its last column")
        return cls(rotation, matrix[:3, 3].astype(np.float32))

    @classmethod
    def between(cls, first: Array, second: Array, share: float) -> "Pose":
        """From two sets of such numbers, the pose `share` of the way, moving and turning evenly."""
        start, end = (values[3:] / np.linalg.norm(values[3:]) for values in (first, second))
        end = end if start @ end >= 0 else -end  # the short way round
        angle = np.arccos(min(1.0, start @ end)) / np.pi
        turn = start * (1 - share) * np.sinc((1 - share) * angle) + end * share * np.sinc(share * angle)
        return cls.from_numbers(np.concatenate([first[:3] + share * (second[:3] - first[:3]), turn]))

    @classmethod
    def from_transform(cls, transform: Any) -> "Pose":
        """From anything with the fields of a geometry_msgs/Transform."""
        at, turn = transform.translation, transform.rotation
        return cls.parse(f"{at.x} {at.y} {at.z} {turn.x} {turn.y} {turn.z} {turn.w}")

    def text(self) -> str:
        """What `parse` reads."""
        turn = cv2.Rodrigues(self.rotation.astype(float))[0].ravel()
        angle = np.linalg.norm(turn)
        quaternion = [*(turn * 0.5 * np.sinc(angle / (2 * np.pi))), np.cos(angle / 2)]
        return " ".join(f"{value:.9g}" for value in (*self.translation, *quaternion))

    def apply(self, points: Array) -> Array:
        """3xN points."""
        return np.asarray(np.einsum("ij,jn->in", self.rotation, points) + self.translation[:, None])

    def matrix(self) -> Array:
        """The same as 4x4."""
        return np.vstack([np.column_stack([self.rotation, self.translation]), [0, 0, 0, 1]])

    def inverse(self) -> "Pose":
        """The parent's pose in the child."""
        return Pose(self.rotation.T, -self.rotation.T @ self.translation)

    def after(self, first: "Pose") -> "Pose":
        """The pose that applies `first`, and then this one."""
        return Pose(self.rotation @ first.rotation, self.rotation @ first.translation + self.translation)

    def is_identity(self) -> bool:
        """Whether the two frames coincide."""
        return bool(np.allclose(self.rotation, np.eye(3), atol=1e-5) and np.allclose(self.translation, 0, atol=1e-5))


IDENTITY = Pose.parse("0 0 0 0 0 0 1")
OPTICAL_IN_BODY = Pose.parse("0 0 0 -0.5 0.5 -0.5 0.5")
"""An optical frame (x right, y down, z forward) in a body frame (x forward, y left, z up), as in REP 103."""
