"""How the camera moved between two glances, from its poses or from the pictures.

A motion is a 3x4 matrix. It takes (x, y, 1, 1/z) of a point now to (x, y, 1) of that point before, times the ratio
of its depth then to its depth now. x and y count a glance's pixels from its middle, in units of its width. This form
holds for any pinhole camera, so it can be fitted without intrinsics.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.steady.glance import HEIGHT, WIDTH, Glance
from ntrans_ros.steady.tracks import CENTRES, at_centres, follow_back

STILL = np.eye(3, 4)
_MIDDLE = np.array([WIDTH - 1, HEIGHT - 1]) / 2
_X, _Y = np.meshgrid(*((np.arange(n, dtype=np.float32) - (n - 1) / 2) / WIDTH for n in (WIDTH, HEIGHT)))
_SURER = 2.0  # how much smaller the remembered sigma must be for its depth to give the parallax
_MOST_NEARNESS = 50  # 1/metres
_FEWEST_TRACKS = 12
_TRACK_ERROR = 0.1 / WIDTH
_DEPTH_ERROR = 0.005  # of the depth
_SURE_DEPTH = 0.02  # a larger sigma, as a share of the depth, counts for less
_UNSEEN_SHIFT = 0.02 / WIDTH
_GUESS_SUPPORT = 0.75  # of the fit's; a fit always explains a little more, if only noise and things that move
_GUESS_WEIGHT = 0.003  # in tracks


class Flow(NamedTuple):
    """For each pixel of a glance: how many pixels away it was before, and its depth now over its depth then."""

    right: Array
    down: Array
    ratio: Array


def motion_of_poses(before: Array, now: Array, camera: Camera, shape: tuple[int, ...]) -> Array:
    """The motion between two 4x4 poses, camera to world, of a camera whose frames have this height and width."""
    scale = np.array([1 / shape[1], HEIGHT / WIDTH / shape[0]])
    lens = np.diag([*scale * [camera.fx, camera.fy], 1, 1])
    lens[:2, 2] = scale * [camera.cx - (shape[1] - 1) / 2, camera.cy - (shape[0] - 1) / 2]
    return np.asarray(lens @ np.linalg.solve(before, now) @ np.linalg.inv(lens))[:3]


def find_flow(before: Glance, now: Glance, guess: Array) -> Flow | None:
    """Where each pixel was before, or None if the camera is still.

    The guessed motion holds unless the pictures contradict it. Even a pose is a guess: odometry misses bumps and slips.
    """
    # A fill can be far off, and noise here would be taken for parallax.
    nearness: Array = 1 / np.where(now.sigma < _SURER * before.sigma, now.depth, before.depth)
    nearness = cv2.medianBlur(np.fmin(np.fmax(nearness, 0), _MOST_NEARNESS), 3)
    motion = _find_motion(before, now, nearness, guess)
    if np.abs(motion - STILL).max() < _UNSEEN_SHIFT:
        return None
    x, y, scale = (a * _X + b * _Y + (c + d * nearness) for a, b, c, d in motion.tolist())
    ratio = 1 / np.maximum(scale, 0.01)
    return Flow((x * ratio - _X) * WIDTH, (y * ratio - _Y) * WIDTH, ratio)


def _find_motion(before: Glance, now: Glance, nearness: Array, guess: Array) -> Array:
    points = np.column_stack([(CENTRES - _MIDDLE) / WIDTH, np.ones(len(CENTRES)), at_centres(nearness)])
    tracks = follow_back(now, before, _project(guess, points) * WIDTH + _MIDDLE)
    if len(tracks.patch) < _FEWEST_TRACKS:
        return guess
    points, sources = points[tracks.patch], (tracks.source - _MIDDLE) / WIDTH
    sureness = 1 / (1 + (at_centres(now.sigma)[tracks.patch] * points[:, 3] / _SURE_DEPTH) ** 2)
    depth_row = _fit(points, tracks.ratio[:, None], sureness[:, None, None], guess[2:], _DEPTH_ERROR)
    image_rows = _fit(points, sources * (points @ depth_row.T), tracks.firmness, guess[:2], _TRACK_ERROR)
    fitted = np.vstack([image_rows, depth_row])

    def support(motion: Array) -> float:
        agreement = _agreement(_project(motion, points) - sources, tracks.firmness, 2 * _TRACK_ERROR)
        return float(agreement @ np.trace(tracks.firmness, axis1=1, axis2=2))

    return guess if support(guess) >= _GUESS_SUPPORT * support(fitted) else fitted


def _project(motion: Array, points: Array) -> Array:
    moved = points @ motion.T
    return np.asarray(moved[:, :2] / np.maximum(moved[:, 2:], 0.01))


def _agreement(misses: Array, firmness: Array, error: float) -> Array:
    """1 for no miss, falling quickly past `error`."""
    return np.asarray(1 / (1 + np.einsum("ni,nij,nj->n", misses, firmness, misses) / error**2) ** 2)


def _fit(points: Array, targets: Array, firmness: Array, guess: Array, error: float) -> Array:
    """The rows that take most points to their targets. What the points leave open, as a wall does, stays as guessed."""
    wanted, size = targets - points @ guess.T, guess.size
    left = np.einsum("nij,nkl->nikjl", firmness, points[:, :, None] * points[:, None]).reshape(-1, size * size)
    right = ((firmness @ wanted[..., None]) * points[:, None]).reshape(-1, size)
    misses = wanted - np.median(wanted, axis=0)
    for slack in (27, 9, 3, 1.5, 1):  # ever stricter, so that the outliers drop out
        weights = _agreement(misses, firmness, slack * error)
        normal = (weights @ left).reshape(size, size) + _GUESS_WEIGHT * np.eye(size)
        correction = np.linalg.solve(normal, weights @ right).reshape(guess.shape)
        misses = wanted - points @ correction.T
    return np.asarray(guess + correction)
