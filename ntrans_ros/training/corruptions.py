"""Ways to lose and spoil depth as sensors do. Hole makers return a mask of the pixels to hide."""

import cv2
import numpy as np
from numpy.random import Generator

from ntrans_ros.arrays import Array


def specular_holes(rgb: Array) -> Array:
    """Highlights: pixels much whiter than the smoothed surface around them."""
    whiteness = np.minimum(np.minimum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])
    surface = cv2.blur(whiteness, (31, 31))
    highlight = (whiteness > 170) & (cv2.subtract(whiteness, surface) > 30)
    return cv2.dilate(highlight.view(np.uint8), np.ones((5, 5), np.uint8)) > 0


def black_holes(rgb: Array) -> Array:
    """Surfaces with intensity 0 to 10."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) <= 10


def object_holes(labels: Array, random: Generator) -> Array:
    """Whole objects, each with probability 0.35. Walls and floors, which fill the view, stay."""
    areas = np.bincount(labels[::4, ::4].ravel(), minlength=256)
    hidden: Array = (random.random(len(areas)) < 0.35) & (areas < 0.2 * areas.sum())
    return hidden.take(labels)


def colour_segment_holes(rgb: Array, random: Generator) -> Array:
    """Connected regions of similar colour, for objects that have no label."""
    height, width = rgb.shape[:2]
    smooth = cv2.blur(cv2.resize(rgb, (width // 2, height // 2), interpolation=cv2.INTER_AREA), (2, 2))
    hidden = np.zeros((height // 2, width // 2), np.uint8)
    for _ in range(random.integers(2, 10)):
        region = np.zeros((height // 2 + 2, width // 2 + 2), np.uint8)
        seed = (int(random.integers(width // 2)), int(random.integers(height // 2)))
        tolerance = (float(random.uniform(8, 35)),) * 3
        flags = 4 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE | 1 << 8
        if cv2.floodFill(smooth, region, seed, (0, 0, 0), tolerance, tolerance, flags)[0] < 0.25 * hidden.size:
            hidden |= region[1:-1, 1:-1]
    hidden = cv2.morphologyEx(hidden, cv2.MORPH_CLOSE, np.ones((random.integers(1, 3) * 2 - 1,) * 2, np.uint8))
    return cv2.resize(hidden * 255, (width, height)) > int(random.integers(40, 215))


def edge_holes(depth: Array, random: Generator) -> Array:
    """A band along depth edges: on the far side only, or on both."""
    kernel = np.ones((random.integers(1, 8) * 2 + 1,) * 2, np.uint8)
    nearest = cv2.erode(np.where(depth > 0, depth, np.float32(1e6)), kernel)
    farthest = depth if random.random() < 0.6 else cv2.dilate(depth, kernel)
    return np.asarray(farthest > nearest * random.uniform(1.06, 1.25))


def pattern_holes(pattern: Array, shape: tuple[int, int], random: Generator) -> Array:
    """A random window onto a real sensor's holes."""
    scale = random.uniform(0.7, 1.3) * random.choice([-1, 1], 2)
    centre = random.uniform(0.15, 0.85, 2) * pattern.shape[::-1]
    to_pattern = np.column_stack([np.diag(scale), centre - scale * shape[::-1] / 2])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pattern, to_pattern, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT) > 0


def blob_holes(shape: tuple[int, int], random: Generator) -> Array:
    """Smooth blobs that ignore the scene, from specks to a third of the view."""
    cells = int(np.exp(random.uniform(np.log(3), np.log(24))))
    field = cv2.resize(random.standard_normal((cells, cells), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)
    return field > random.uniform(0.3, 1.3)


def object_outline(shape: tuple[int, ...], areas: tuple[float, float], random: Generator) -> Array:
    """A rounded, lumpy shape near the middle, covering a share of the picture within `areas`."""
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    lumps = sum(random.uniform(0, 0.12) * np.cos(order * angles + random.uniform(0, 7)) for order in range(2, 6))
    radius = np.sqrt(random.uniform(*areas) * shape[0] * shape[1] / np.pi) * (1 + lumps)
    tallness = np.sqrt(random.uniform(0.7, 2.5))
    centre = random.uniform(0.25, 0.75, 2) * shape[::-1]
    corners = centre + np.column_stack([radius * np.cos(angles) / tallness, radius * np.sin(angles) * tallness])
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners.astype(np.int32)], (1,)) > 0


def speck_holes(shape: tuple[int, int], random: Generator) -> Array:
    """Single pixels, from a few to half of them."""
    return random.random(shape, np.float32) < float(0.01 * 50 ** random.random())


def border_holes(shape: tuple[int, int], random: Generator) -> Array:
    """Strips that lie outside the depth camera's view."""
    top, bottom, left, right = random.integers(0, 50, 4) * (random.random(4) < 0.4)
    hidden = np.ones(shape, bool)
    hidden[top : shape[0] - bottom, left : shape[1] - right] = False
    return hidden


def far_holes(depth: Array, random: Generator) -> Array:
    """25 to 30% of the values beyond 8 m."""
    hidden = depth > 8
    hidden[hidden] = random.random(np.count_nonzero(hidden)) < random.uniform(0.25, 0.3)
    return hidden


def between_points(shape: tuple[int, int], share: float, random: Generator) -> Array:
    """All but scattered points."""
    hidden = np.ones(shape, bool)
    hidden.flat[random.integers(hidden.size, size=max(4, round(share * hidden.size)))] = False
    return hidden


def between_scan_lines(shape: tuple[int, int], random: Generator) -> Array:
    """All but a lidar's slightly tilted lines, or a ToF sensor's regular grid."""
    row_spacing = int(random.integers(4, 32))
    column_spacing = row_spacing if random.random() < 0.5 else int(random.integers(1, 4))
    columns = np.arange(random.integers(column_spacing), shape[1], column_spacing)
    rows = np.arange(random.integers(row_spacing), shape[0], row_spacing)[:, None]
    hidden = np.ones(shape, bool)
    hidden[(rows + columns * random.normal(0, 0.03)).astype(int) % shape[0], columns] = False
    return hidden


def with_outliers(depth: Array, random: Generator) -> Array:
    """Gaussian noise on 5 to 10% of the pixels."""
    noisy = depth.copy()
    chosen = random.integers(depth.size, size=int(random.uniform(0.05, 0.1) * depth.size))
    noisy.flat[chosen] *= 1 + random.normal(0, random.uniform(0.002, 0.02), len(chosen))
    return noisy


def with_quantisation(depth: Array, random: Generator) -> Array:
    """Noise and steps in disparity, which both grow with the square of the range."""
    levels = np.float32(random.uniform(250, 900))
    speckle = cv2.resize(random.standard_normal((32, 40), np.float32), depth.shape[::-1]) * 0.3
    disparity = np.round(levels / np.maximum(depth, 0.01) + speckle)
    return np.asarray(levels / np.maximum(disparity, 1) * (depth > 0))
