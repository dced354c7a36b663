import cv2
import numpy as np
import pytest

from ntrans_ros.geometry.camera import Camera
from ntrans_ros.steady.filter import TemporalFilter
from ntrans_ros.steady.fusion import Estimate


class Wall:
    """A slanted, mottled wall about 2 m away, seen by a camera whose readings have 1% of noise."""

    shape = (240, 320)
    camera = Camera(260, 260, 159.5, 119.5)

    def __init__(self):
        self.random, self.filter, self.stamp = np.random.default_rng(0), TemporalFilter(), 0.0
        self.paper = cv2.resize(self.random.integers(40, 200, (90, 90, 3), np.uint8), (900, 900))

    def view(self, pose=None):
        """The colour and the true depth."""
        pose = np.eye(4) if pose is None else pose
        rays, eye, normal = pose[:3, :3] @ self.camera.rays(self.shape), pose[:3, 3:], np.array([-0.5, 0, 1])
        depth = (2 - normal @ eye) / (normal @ rays)
        places = ((eye + rays * depth)[:2] * 130 + 450).reshape(2, *self.shape).astype(np.float32)
        return cv2.remap(self.paper, *places, cv2.INTER_LINEAR), depth.reshape(self.shape).astype(np.float32)

    def sense(self, truth, hole=None, fill=3.5, fill_sigma=0.3):
        """Noisy readings, and a wrong guess in the hole."""
        noise = 1 + 0.01 * self.random.standard_normal(truth.shape, np.float32)
        frame = Estimate(truth * noise, 0.01 * truth, np.ones(truth.shape, bool))
        if hole is not None:
            frame.depth[hole], frame.sigma[hole], frame.measured[hole] = fill, fill_sigma, False
        return frame

    def bulging(self, truth, hole):
        """A guess that joins the readings at the hole's rim, and is 50% too far in its middle."""
        bulge = np.outer(*map(np.hanning, truth[hole].shape))
        return self.sense(truth, hole, truth[hole] * (1 + 0.5 * bulge))

    def show(self, rgb, frame, step=1 / 30, **options):
        self.stamp += step
        return self.filter.update(rgb, frame, stamp=self.stamp, **options)

    def settle(self, count=12, **options):
        """Shows the still wall, and returns its colour and true depth."""
        rgb, truth = self.view()
        for _ in range(count):
            self.show(rgb, self.sense(truth), **options)
        return rgb, truth

    @staticmethod
    def walk(number):
        """The pose at a frame of a walk that turns and nears the wall."""
        pose = np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(np.array([0.002, 0.008, 0.003]) * number)[0]
        pose[:3, 3] = np.array([-0.006, 0.002, 0.02]) * number
        return pose


@pytest.fixture
def wall():
    return Wall()
