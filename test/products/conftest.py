import math

import numpy as np
import pytest

from ntrans_ros import Camera, Completion
from ntrans_ros.geometry.pose import OPTICAL_IN_BODY, Pose
from ntrans_ros.products.costmap.mapper import Mapper
from ntrans_ros.products.thresholds import Thresholds
from ntrans_ros.scenes.layout import rotation


class Robot:
    """Maps exact views of boxes, each (least x, y, z, greatest x, y, z), that stand on a floor before a wall."""

    camera, shape = Camera(130, 130, 79.5, 59.5), (120, 160)

    def __init__(self, height=0.6, pitch=15, roll=0, error=0, lift=0, wall=3.5, odometry=True, **thresholds):
        def pose(degrees, z):
            turn = rotation(y=math.radians(degrees)) @ rotation(x=math.radians(roll)) @ OPTICAL_IN_BODY.rotation
            return Pose(turn.astype(np.float32), np.array([0, 0, z], np.float32))

        self.mount, self._true_mount = pose(pitch, height - lift), pose(pitch + error, height)
        self.thresholds, self.mapper, self.seconds = Thresholds(**thresholds), Mapper(), 0.0
        self.room = [(-30, -30, -1, 30, 30, 0), (wall, -30, -3, wall + 1, 30, 3)]
        self._odometry = odometry
        self.place(0)

    def place(self, x, y=0, yaw=0):
        self.pose = Pose(rotation(z=math.radians(yaw)).astype(np.float32), np.array([x, y, 0], np.float32))

    def depth(self, *boxes, black=()):
        """In range from 0.3 to 8 m. Black boxes give none."""
        eye = self.pose.after(self._true_mount)
        rays = eye.rotation @ self.camera.rays(self.shape) + 1e-9
        corners = np.array([*black, *boxes, *self.room], float).reshape(-1, 2, 3, 1)
        crossings = (corners - eye.translation[:, None]) / rays
        enter, leave = crossings.min(axis=1).max(axis=1), crossings.max(axis=1).min(axis=1)
        hits = np.where((enter < leave) & (enter > 0), enter, 99)
        depth = hits.min(axis=0)
        return (depth * ((depth > 0.3) & (depth < 8) & (hits.argmin(axis=0) >= len(black)))).reshape(self.shape)

    def complete(self, raw, repaired=None):
        """The worst repair: it fills each hole with the empty room, and is sure of it."""
        raw = raw.astype(np.float32)
        if repaired is None:
            repaired = np.where(raw != 0, raw, np.where((room := self.depth()) > 0, room, 8))
        blind = np.count_nonzero(raw) < 0.005 * raw.size
        repaired = np.full_like(raw, np.nan) if blind else repaired.astype(np.float32)
        return Completion(repaired, np.full_like(raw, 0.01), np.zeros_like(raw), raw, blind=blind)

    def see(self, raw, frames=3, repaired=None):
        """At 10 Hz."""
        self.completion = self.complete(raw, repaired)
        for _ in range(frames):
            self.seconds += 0.1
            self.survey = self.mapper.update(
                self.completion,
                self.camera,
                self.thresholds,
                seconds=self.seconds,
                mount=self.mount,
                odometry=self.pose if self._odometry else None,
            )

    def look(self, *boxes, black=(), frames=3):
        self.see(self.depth(*boxes, black=black), frames)

    def costs(self, x, y=(-0.2, 0.2)):
        places = np.meshgrid(np.arange(*x, 0.025), np.arange(*y, 0.025))
        return self.survey.costmap.at(np.reshape(places, (2, -1)))


@pytest.fixture(scope="session")
def new_robot():
    return Robot
