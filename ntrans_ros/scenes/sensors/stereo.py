"""Stereo cameras, passive or with a dot projector: a real matcher on a second view made from the first."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array
from ntrans_ros.scenes.sensors.matcher import Matcher
from ntrans_ros.scenes.sensors.noise import log_uniform, pixel_grid, smooth_noise, sometimes
from ntrans_ros.scenes.sensors.shot import Shot
from ntrans_ros.scenes.sensors.sight import disparity_from_right

_WIDEST_SEARCH = 0.25  # of the picture's width; nearer things get false matches, as they do on a real camera
_LEAST_DISPARITY = 0.75


@dataclass(frozen=True)
class StereoCamera:
    """The defaults are like a RealSense D435's. Brightness runs from 0 to 1."""

    baseline: float = 0.05
    matcher: Matcher = field(default_factory=Matcher)
    mirrored: bool = False
    """The second lens is on the left."""
    dots: float = 0.35
    """The projector's brightness on white at `reach` metres; 0 for a passive camera."""
    reach: float = 2.0
    dot_share: float = 0.08
    noise: float = 0.006
    blur: float = 0.7
    shading: float = 0.03
    """How much the two views differ in brightness, from place to place."""
    row_error: float = 0.1
    """Pixels by which rectification misses."""
    terraced: bool = False
    """Whether disparities lean towards whole pixels, as OpenCV's do. Cameras that match on a chip correct that."""
    smoothing: float = 2.0
    """The radius in pixels of the driver's edge-preserving filter, or 0."""
    pattern_seed: int = 0

    @classmethod
    def draw(cls, random: Generator, distance: float) -> "StereoCamera":
        """Random settings that suit things `distance` metres away."""
        return cls(
            baseline=distance * log_uniform(0.04, 0.13, random),
            matcher=Matcher.draw(random),
            mirrored=random.random() < 0.25,
            dots=sometimes(0.5, log_uniform(0.08, 0.6, random), random),
            reach=distance * random.uniform(1, 2),
            dot_share=log_uniform(0.02, 0.25, random),
            noise=log_uniform(0.001, 0.012, random),
            blur=random.uniform(0.3, 1),
            shading=log_uniform(0.005, 0.08, random),
            row_error=random.normal(0, 0.2),
            terraced=random.random() < 0.6,
            smoothing=sometimes(0.35, random.uniform(1, 3), random),
            pattern_seed=int(random.integers(2**31)),
        )

    def __call__(self, shot: Shot, random: Generator) -> Array:
        """One frame's raw depth."""
        if shot.right is not None:
            return _to_depth(self.matcher(shot.rgb, shot.right, shot.depth.shape[1] / 5), shot.depth)
        side = np.s_[:, :: -1 if self.mirrored else 1]
        depth, disparity_at_1m = shot.surfaces()[side], float(shot.focal_length * self.baseline)
        true_disparity = disparity_at_1m / depth
        left = self._lit(shot.grey()[side], depth)
        right = self._from_right(left, true_disparity)
        search = min(1.15 * float(true_disparity.max()), _WIDEST_SEARCH * depth.shape[1])
        disparity = self.matcher(self._exposed(left, random), self._exposed(right, random), search)
        matched = disparity > _LEAST_DISPARITY
        if not self.terraced and self.matcher.mode is not None and not self.matcher.halved:
            fraction = disparity - np.rint(disparity)
            disparity += 4 * fraction / (1 + 6 * np.abs(fraction)) - fraction  # measured on flat walls
        if self.smoothing:
            disparity = cv2.bilateralFilter(disparity, 2 * round(self.smoothing) + 1, 0.7, self.smoothing)
        return np.ascontiguousarray((matched * (disparity_at_1m / np.maximum(disparity, _LEAST_DISPARITY)))[side])

    def _lit(self, grey: Array, depth: Array) -> Array:
        """The picture with the projector's dots, and the fine grain that even plain surfaces have."""
        pattern = np.random.default_rng(self.pattern_seed)
        grey = grey * (1 + log_uniform(0.004, 0.04, pattern) * smooth_noise(grey.shape, 2.5, pattern))
        if not self.dots:
            return np.asarray(grey)
        dots = cv2.GaussianBlur((pattern.random(grey.shape, np.float32) < self.dot_share).astype(np.float32), (3, 3), 0)
        strength = np.minimum(4 * self.dots * (self.reach / depth) ** 2, 2)
        return np.asarray(0.7 * grey + dots * strength * (grey + 0.03))

    def _from_right(self, left: Array, disparity: Array) -> Array:
        columns, rows = pixel_grid(left.shape)
        moved = disparity_from_right(disparity)
        # The z-buffer rounds to whole pixels; looking the disparity up again restores the fraction on slopes.
        exact = cv2.remap(disparity, columns + moved, rows, cv2.INTER_LINEAR)
        source = columns + np.where(np.abs(exact - moved) < 0.5, exact, moved)
        right = cv2.remap(left, source, rows + float(self.row_error), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        return np.where(moved > 0, right, left[::-1, ::-1])  # unrelated texture where the left view is blocked

    def _exposed(self, view: Array, random: Generator) -> Array:
        view = cv2.GaussianBlur(view, (5, 5), self.blur * random.uniform(0.85, 1.15))
        view = view * (1 + self.shading * smooth_noise(view.shape, 80, random))
        return np.asarray(((view + self.noise * smooth_noise(view.shape, 1, random)) * 255).clip(0, 255), np.uint8)


def match_pair(left_rgb: Array, right_rgb: Array, largest_disparity: float, random: Generator) -> Array:
    """The left view's disparity from a random matcher, in float32 pixels, with 0 where it finds no match.

    The views are sometimes matched in grey, and sometimes upside down, since some matchers scan one way only.
    """
    if random.random() < 0.6:
        left_rgb, right_rgb = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (left_rgb, right_rgb))
    order = -1 if random.random() < 0.3 else 1
    return np.ascontiguousarray(Matcher.draw(random)(left_rgb[::order], right_rgb[::order], largest_disparity)[::order])


def _to_depth(disparity: Array, truth: Array) -> Array:
    """A real pair's calibration is the line that most of its disparities and true inverse depths lie on."""
    both = (disparity > 0) & (truth > 0)
    if np.count_nonzero(both) < 100:
        return np.zeros_like(truth)
    found, inverse = disparity[both][::11].astype(float), 1 / truth[both][::11].astype(float)
    terms, weights = np.column_stack([inverse, np.ones_like(inverse)]), np.ones_like(found)
    for _ in range(12):  # reweighting makes false matches count for little
        line = np.linalg.lstsq(terms * weights[:, None], found * weights, rcond=None)[0]
        weights = 1 / np.hypot(terms @ line - found, 0.5)
    shifted = disparity - float(line[1])
    matched = (disparity > 0) & (shifted > _LEAST_DISPARITY)
    return np.asarray(matched * (max(float(line[0]), 0) / np.maximum(shifted, _LEAST_DISPARITY)))
