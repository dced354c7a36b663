"""Correcting the camera's motion by the depth itself, as point-to-plane ICP does.

Many cameras take colour and depth at different moments, so the two move differently. And in the dark, only the depth
shows any motion. Motions are as in `camera_motion`.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.steady.camera_motion import pixels_of, points_at
from ntrans_ros.steady.change import median
from ntrans_ros.steady.glance import WIDTH, Glance

_SAMPLES = np.s_[2::5, 2::5]
_BLUR = (7, 7)  # or noise would pass for slopes, and an edge would pull only from a pixel away
_PLACE_ERROR = 0.15 / WIDTH
_DEPTH_ERROR = 0.002  # of the depth
_NOISE = 0.3  # of sigma; the rest is blurred away, or is the same in both frames
_GUESS_WEIGHT = 3e-4 * WIDTH**2  # for each sample; what the surfaces leave open, as a wall does, stays as guessed
_SLACKS = (16, 5, 2)
_AMPLE_SUPPORT = 0.7  # noise leaves the true motion about 0.8
_GUESS_SUPPORT = 0.85  # of the fit's; a fit always explains a little more, if only noise and things that move
_CUT = 0.15  # of the depth; a whole view that comes or goes by more is another scene


def fit_to_surfaces(before: Glance, now: Glance, guess: Array) -> Array | None:
    """The motion that lays one depth on the other, or None if the guess does that about as well."""
    surfaces = _Surfaces(before, now)
    guessed, gradients = surfaces.compare(guess)
    if _support(guessed, np.isfinite(guessed)) > _AMPLE_SUPPORT:
        return None
    motion, misses = guess, guessed
    # The last column multiplies nearness, so its weight must not depend on the scene's size.
    pull = _GUESS_WEIGHT * len(misses) * np.tile([1, 1, 1, median(surfaces.points[:, 3]) ** 2], 3)
    for slack in _SLACKS:  # ever stricter, so that the outliers drop out
        usable = np.isfinite(misses)
        rows = (gradients[usable, :, None] * surfaces.points[usable, None]).reshape(-1, guess.size)
        weighted = rows.T / (1 + (misses[usable] / slack) ** 2) ** 2
        wanted = weighted @ misses[usable] + pull * (guess - motion).ravel()
        motion = motion + cv2.solve(weighted @ rows + np.diag(pull), wanted[:, None])[1].reshape(guess.shape)
        misses, gradients = surfaces.compare(motion)
    if abs(median(surfaces.points @ (motion - guess)[2])) > _CUT:
        return None
    both = np.isfinite(guessed + misses)
    return motion if _support(guessed, both) < _GUESS_SUPPORT * _support(misses, both) else None


class _Surfaces:
    """Points of the present depth, and the earlier depth's tangent planes. A plane is linear in nearness, 1/z."""

    def __init__(self, before: Glance, now: Glance) -> None:
        earlier, present = (cv2.GaussianBlur(1 / glance.depth, _BLUR, 0) for glance in (before, now))
        slopes = [cv2.Sobel(earlier, -1, *order, scale=WIDTH / 8) for order in ((1, 0), (0, 1))]
        self._earlier = cv2.merge([earlier, *slopes, before.sigma / before.depth])
        self.points = points_at(present, _SAMPLES)
        self._variance = _DEPTH_ERROR**2 + np.square(_NOISE * now.sigma[_SAMPLES] / now.depth[_SAMPLES]).ravel()

    def compare(self, motion: Array) -> tuple[Array, Array]:
        """How far each point misses the earlier surface, in errors; and Nx3, how moving the point takes that away."""
        moved, own = self.points @ motion.T, self.points[:, 3]
        x, y = moved[:, :2].T / moved[:, 2]
        found = cv2.remap(self._earlier, *pixels_of(x[None], y[None]), cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)
        nearness, across, down, sigma = found[0].T
        steepness = np.hypot(across, down) / own
        unit = own * np.sqrt(self._variance + (_NOISE * sigma) ** 2 + (_PLACE_ERROR * steepness) ** 2)
        planes = np.column_stack([across, down, nearness - across * x - down * y])
        return (own - nearness * moved[:, 2]) / unit, planes / unit[:, None]


def _support(misses: Array, where: Array) -> float:
    """From 0 to 1."""
    return float(np.sum(1 / (1 + misses[where] ** 2)) / max(1, np.count_nonzero(where)))
