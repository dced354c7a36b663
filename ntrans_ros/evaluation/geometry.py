"""Scores of a frame's planes and depth boundaries, after iBims-1 (Koch et al., 2018)."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage.feature import canny

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.planes import segment_planes

SMALLEST_PLANE = 0.05  # of the pixels in question
_FARTHEST_EDGE = 10  # pixels
_PLANE_CELLS = 160
_TRUE_FLATNESS = 0.005


def true_planes(truth: Array, camera: Camera, *, flatness: float = _TRUE_FLATNESS) -> list[Array]:
    """Masks of the flat, connected surfaces in a true depth image."""
    step = max(1, round(max(truth.shape) / _PLANE_CELLS))
    cells = truth[step // 2 :: step, step // 2 :: step]
    rays = cv2.merge(
        [axis.reshape(truth.shape)[step // 2 :: step, step // 2 :: step] for axis in camera.rays(truth.shape)]
    )
    inverse = 1 / np.maximum(cells, 1e-3)
    planes, labels = segment_planes(rays, inverse, cells > 0, most=8, least_cells=cells.size // 50, flatness=flatness)
    masks = []
    for index in range(len(planes)):
        # The rim is left out, where a cell may hold two surfaces.
        core = cv2.erode((labels == index).view(np.uint8), np.ones((3, 3), np.uint8))
        count, parts = cv2.connectedComponents(core)
        large = [part for part in range(1, count) if np.count_nonzero(parts == part) >= cells.size // 100]
        parts = cv2.resize(parts, truth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        masks += [parts == part for part in large]
    return masks


def plane_errors(depth: Array, truth: Array, masks: Sequence[Array], camera: Camera) -> dict[str, float]:
    """Means over the planes: flatness in centimetres, and the angle to the true normal in degrees."""
    errors = []
    for mask in masks:
        pixels = np.flatnonzero(mask & (truth > 0) & (depth > 0))
        if len(pixels) > 3:
            rays, found, true = (
                camera.rays(truth.shape)[:, pixels].astype(float),
                depth.flat[pixels],
                truth.flat[pixels],
            )
            normal, spread = fitted_plane(rays * found * (np.median(true) / np.median(found)))
            cosine = min(1.0, abs(float(normal @ fitted_plane(rays * true)[0])))
            errors.append((100 * spread, np.degrees(np.arccos(cosine))))
    return dict(zip(("planarity", "orientation"), np.mean(errors, axis=0).tolist(), strict=True)) if errors else {}


def fitted_plane(points: Array) -> tuple[Array, float]:
    """The normal of 3xN points by PCA, and the standard deviation of their distances from the plane."""
    variances, axes = np.linalg.eigh(np.cov(points, bias=True))
    return axes[:, 0], float(np.sqrt(variances[0].clip(0)))


def depth_edges(depth: Array, known: Array) -> Array:
    """Canny's edges of the depth, normalised to [0, 1]. An unknown pixel takes the nearest known one's."""
    if not known.all():
        depth = depth[tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))]
    normalised = (depth - depth.min()) / max(float(np.ptp(depth)), 1e-9)
    return np.asarray(canny(normalised, sigma=2**0.5, low_threshold=0.1, high_threshold=0.2))


def boundary_errors(edges: Array, true_edges: Array) -> dict[str, float]:
    """In pixels. With no edge near a true one, both are 10."""
    if not true_edges.any():
        return {}
    to_true = distance_transform_edt(~true_edges)[edges]
    if not (near := to_true[to_true <= _FARTHEST_EDGE]).size:
        return {"edge_accuracy": _FARTHEST_EDGE, "edge_completeness": _FARTHEST_EDGE}
    to_found = distance_transform_edt(~edges)[true_edges]
    return {"edge_accuracy": float(near.mean()), "edge_completeness": float(to_found.mean())}


def align(depth: Array, truth: Array, camera: Camera) -> tuple[Array, float]:
    """The depth after the similarity transform that brings its points nearest the true ones, and that one's scale."""
    rays, shared = camera.rays(truth.shape).astype(float), np.flatnonzero((depth > 0) & (truth > 0))
    if len(shared) < 3:
        return depth, 1.0
    points, true_points = rays * depth.ravel(), rays[:, shared] * truth.flat[shared]
    centre, true_centre = points[:, shared].mean(axis=1, keepdims=True), true_points.mean(axis=1, keepdims=True)
    spokes = points[:, shared] - centre
    # Umeyama's solution, which excludes a reflection.
    left, strengths, right = np.linalg.svd((true_points - true_centre) @ spokes.T)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    scale = float(strengths @ signs / np.square(spokes).sum())
    moved = (scale * (left * signs) @ right)[2] @ (points - centre) + true_centre[2]
    return np.where(depth > 0, moved.reshape(depth.shape).clip(0), 0).astype(np.float32), scale
