"""Rendered video: a camera that moves through a room, past things that move too."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.scenes.layout import Layout, Shape, Solid, rotation
from ntrans_ros.scenes.rays import RayCaster
from ntrans_ros.scenes.render import render
from ntrans_ros.scenes.rooms import random_layout
from ntrans_ros.scenes.sensors.cameras import DepthCamera
from ntrans_ros.scenes.sensors.noise import smooth_noise

RATE = 30.0
_ZOOM = 0.8  # the focal length over the width
_COLOUR_NOISE = 1.5  # grey levels, new in each frame
_CPU = torch.device("cpu")


class VideoFrame(NamedTuple):
    """What a camera gave at one moment, and the truth. Maps are HxW."""

    rgb: Array
    raw: Array
    """The simulated sensor's metres, with 0 for no reading."""
    truth: Array
    moving: Array
    """bool; the things that move."""
    stamp: float
    camera: Camera
    pose: Array
    """4x4, from the camera's optical frame to the world."""


def random_video(
    seed: int, size: tuple[int, int], count: int, sensor: DepthCamera, *, movers: bool = True
) -> Iterator[VideoFrame]:
    """Frames at `RATE` from a camera that sways through a random room. The same arguments give the same video.

    Args:
        seed: Chooses the room and the motions.
        size: Width and height.
        count: The number of frames.
        sensor: Gives the raw depth.
        movers: Whether a swinging arm and a flying box cross the view.
    """
    random = np.random.default_rng(seed)
    layout, clearance = _open_layout(random)
    # At most 0.25 of the clearance a second, and 20° a second about each axis.
    sway, turn = random.uniform(-1, 1, 3) * [0.25, 0.05, 0.25] * clearance, random.uniform(-1, 1, 3) * [0.1, 0.35, 0.05]
    phase = random.uniform(0, 2 * np.pi)
    camera = Camera(_ZOOM * size[0], _ZOOM * size[0], (size[0] - 1) / 2, (size[1] - 1) / 2)
    for number in range(count):
        stamp = number / RATE
        pose = np.eye(4)
        pose[:3, :3] = layout.view @ rotation(*turn * np.sin(stamp))
        pose[:3, 3] = layout.eye + layout.view @ sway * np.sin(stamp)
        solids = layout.solids + (_movers(layout, clearance, 2 * stamp + phase) if movers else [])
        moment = layout._replace(solids=solids, eye=pose[:3, 3], view=pose[:3, :3])
        rendering = render(moment, size, camera.fx, np.random.default_rng(seed), _CPU)  # the same textures each time
        shot = rendering.shot()
        rgb = shot.rgb + _COLOUR_NOISE * smooth_noise(shot.depth.shape, 1, random)[..., None]
        moving = rendering.instances.numpy() > layout.solids[-1].instance
        yield VideoFrame(
            rgb.clip(0, 255).astype(np.uint8), sensor(shot, random), shot.depth, moving, stamp, camera, pose
        )


def _open_layout(random: Generator) -> tuple[Layout, float]:
    """A layout that shows several things and has room to move in, and the metres to the nearer of them."""
    while True:
        layout = random_layout(random)
        hits = RayCaster(layout, (24, 18), 24 * _ZOOM, _CPU).cast(list(range(len(layout.solids))))
        if len(torch.unique(hits.solid)) >= 8 and hits.depth.min() > 0.5:
            return layout, float(hits.depth.quantile(0.15))


def _movers(layout: Layout, clearance: float, angle: float) -> list[Solid]:
    """An arm that swings from above the view, and a box that circles before the camera."""
    swing = rotation(z=0.6 * np.sin(angle))
    arm = np.array([0.1, -0.5, 0.85]) + swing @ [0, 0.3, 0]
    box = np.array([0.3 * np.cos(0.7 * angle), 0.1, 0.85 + 0.1 * np.sin(angle)])
    parts = (
        (Shape.CYLINDER, arm, [0.03, 0.3, 0.03], swing),
        (Shape.BOX, box, [0.07, 0.06, 0.05], rotation(y=angle / 2)),
    )
    return [
        Solid(
            shape, layout.eye + layout.view @ centre * clearance, np.array(half) * clearance, layout.view @ turn, number
        )
        for number, (shape, centre, half, turn) in enumerate(parts, layout.solids[-1].instance + 1)
    ]
