"""How the camera moved between two glances, from its poses or fitted to the optical flow.

A motion is a 3x4 matrix. It takes (x, y, 1, 1/z) of a point now to (x, y, 1) of that point before, times the ratio
of its depth then to its depth now. x and y count a glance's pixels from its middle, in units of its width. This form
holds for any pinhole camera, so it can be fitted without intrinsics.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.steady.glance import COLUMNS, HEIGHT, ROWS, WIDTH, Glance

STILL = np.eye(3, 4)
_X, _Y = (COLUMNS - (WIDTH - 1) / 2) / WIDTH, (ROWS - (HEIGHT - 1) / 2) / WIDTH
_PATCHES = np.s_[5::10, 5::10]
_PATCH_PIXELS = np.dstack([COLUMNS[_PATCHES], ROWS[_PATCHES]])
_CLEAR_SLOPE = 3.0  # grey levels a pixel; steeper ones place a patch no better
_LEAST_EVIDENCE = 3.0  # in patches with a clear slope
_FLOW_ERROR = 0.1 / WIDTH
_DEPTH_ERROR = 0.005  # of the depth
_SURE_DEPTH = 0.02  # a larger sigma, as a share of the depth, counts for less
_AMPLE_SUPPORT = 0.6  # of the evidence
_GUESS_SUPPORT = 0.75  # of the fit's; a fit always explains a little more, if only noise and things that move
_GUESS_WEIGHT = 0.003  # in patches
_SLACKS = (20, 5, 1.5)


def motion_of_poses(before: Array, now: Array, camera: Camera, shape: tuple[int, ...]) -> Array:
    """The motion between two 4x4 poses, camera to world, of a camera whose frames have this height and width."""
    scale = np.array([1 / shape[1], HEIGHT / WIDTH / shape[0]])
    lens = np.diag([*scale * [camera.fx, camera.fy], 1, 1])
    lens[:2, 2] = scale * [camera.cx - (shape[1] - 1) / 2, camera.cy - (shape[0] - 1) / 2]
    return np.asarray(lens @ np.linalg.solve(before, now) @ np.linalg.inv(lens))[:3]


def find_motion(before: Glance, now: Glance, optical: Array, nearness: Array, guess: Array) -> Array:
    """The guess, unless the optical flow contradicts it. Even a pose is a guess: odometry misses bumps and slips."""
    shifts = optical[_PATCHES]
    depths = cv2.remap(before.depth, _PATCH_PIXELS + shifts, None, cv2.INTER_LINEAR, borderValue=(np.nan,))
    ratios = (depths / now.depth[_PATCHES]).ravel()
    usable = np.abs(np.log(ratios)) < 1
    points = points_at(nearness, _PATCHES)[usable]
    sources, firmness = points[:, :2] + shifts.reshape(-1, 2)[usable] / WIDTH, _firmness(now.grey)[usable]
    evidence = firmness[:, 0, 0] + firmness[:, 1, 1]

    def support(motion: Array) -> float:
        moved = points @ motion.T
        return float(_agreement(moved[:, :2] / moved[:, 2:] - sources, firmness, 2 * _FLOW_ERROR) @ evidence)

    if evidence.sum() < _LEAST_EVIDENCE or (guessed := support(guess)) > _AMPLE_SUPPORT * evidence.sum():
        return guess
    sureness = 1 / (1 + (now.sigma[_PATCHES].ravel()[usable] * points[:, 3] / _SURE_DEPTH) ** 2)
    depth_row = _fit(points, ratios[usable, None], sureness[:, None, None], guess[2:], _DEPTH_ERROR)
    fitted = np.vstack([_fit(points, sources * (points @ depth_row.T), firmness, guess[:2], _FLOW_ERROR), depth_row])
    return fitted if guessed < _GUESS_SUPPORT * support(fitted) else guess


def effect_of(motion: Array, nearness: Array) -> tuple[Array, Array, Array]:
    """For each pixel of a glance: how far right and down it was before, and its depth now over its depth then."""
    x, y, scale = (a * _X + b * _Y + (c + d * nearness) for a, b, c, d in motion.tolist())
    ratio = 1 / np.maximum(scale, 0.01)
    return (x * ratio - _X) * WIDTH, (y * ratio - _Y) * WIDTH, ratio


def points_at(nearness: Array, where: tuple[slice, slice]) -> Array:
    """Nx4: what a motion takes, for some of a glance's pixels."""
    return np.dstack([_X[where], _Y[where], np.ones_like(_X[where]), nearness[where]]).reshape(-1, 4)


def pixels_of(x: Array, y: Array) -> tuple[Array, Array]:
    """The glance's columns and rows at these places."""
    return (x * WIDTH + (WIDTH - 1) / 2).astype(np.float32), (y * WIDTH + (HEIGHT - 1) / 2).astype(np.float32)


def _firmness(grey: Array) -> Array:
    """Nx2x2, up to 1: how well each patch's flow is known in each direction. An edge says nothing along itself."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    products = across * across, across * down, down * down
    xx, xy, yy = (cv2.resize(each, _PATCH_PIXELS.shape[1::-1], interpolation=cv2.INTER_AREA) for each in products)
    return np.asarray((np.dstack([xx, xy, xy, yy]) / (xx + yy + _CLEAR_SLOPE**2)[..., None]).reshape(-1, 2, 2))


def _agreement(misses: Array, firmness: Array, error: float) -> Array:
    """1 for no miss, falling quickly past `error`."""
    return np.asarray(1 / (1 + np.einsum("ni,nij,nj->n", misses, firmness, misses) / error**2) ** 2)


def _fit(points: Array, targets: Array, firmness: Array, guess: Array, error: float) -> Array:
    """The rows that take most points to their targets. What the points leave open, as a wall does, stays as guessed."""
    wanted, size = targets - points @ guess.T, guess.size
    left = np.einsum("nij,nkl->nikjl", firmness, points[:, :, None] * points[:, None]).reshape(-1, size * size)
    right = ((firmness @ wanted[..., None]) * points[:, None]).reshape(-1, size)
    misses = wanted - np.sort(wanted, axis=0)[len(wanted) // 2]
    for slack in _SLACKS:  # ever stricter, so that the outliers drop out
        weights = _agreement(misses, firmness, slack * error)
        normal = (weights @ left).reshape(size, size) + _GUESS_WEIGHT * np.eye(size)
        correction = cv2.solve(normal, (weights @ right)[:, None])[1].reshape(guess.shape)
        misses = wanted - points @ correction.T
    return np.asarray(guess + correction)
