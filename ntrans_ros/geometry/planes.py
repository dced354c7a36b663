"""Finding planes in a depth image.

A plane's inverse depth is linear in a pixel's ray (x, y, 1), so a plane is three numbers. That holds for any pinhole
camera, even with a guessed focal length; and a stereo camera's noise is even in inverse depth.
"""

import cv2
import numpy as np

from ntrans_ros.arrays import Array

NO_PLANE = -1
_HYPOTHESES = 150
_JUDGES = 800  # cells that score a hypothesis
_PATCH = 5
_MOST_REFINEMENTS = 8
_NOISE_WIDTHS = 3.0
_MOST_NOISE = 0.02  # of the depth; a rougher surface is not a noisy plane


def segment_planes(
    rays: Array, inverse: Array, usable: Array, *, most: int, least_cells: int, flatness: float
) -> tuple[Array, Array]:
    """Kx3 planes, largest first, and each cell's plane or NO_PLANE.

    `rays` is HxWx3. A cell may lie `flatness` of its depth from its plane, and further as far as the image is noisy.
    """
    hypotheses, noise = _patch_planes(rays, inverse, usable)
    cells = np.flatnonzero(usable)
    values = inverse.flat[cells]
    noise = min(noise, _MOST_NOISE * float(np.median(values))) if len(values) else 0.0
    points = rays.reshape(-1, 3)[cells], values, np.hypot(flatness * values, _NOISE_WIDTHS * noise)
    step = len(cells) // _JUDGES + 1
    support = 1 - _misfit(hypotheses, *(array[::step] for array in points))
    labels = np.full(inverse.shape, NO_PLANE)
    planes: list[Array] = []
    free = np.ones(len(cells), bool)
    while len(planes) < most and len(hypotheses) and np.count_nonzero(free) >= least_cells:
        best = int(np.argmax(support @ free[::step].astype(np.float32)))
        judges = np.flatnonzero(free)[:: np.count_nonzero(free) // _JUDGES + 1]
        plane, support[best] = _refine(hypotheses[best], *(array[judges] for array in points)), 0
        near = np.zeros(inverse.shape, np.uint8)
        near.flat[cells] = free & (_misfit(plane, *points) < 1)
        # Any plane cuts other surfaces along thin lines.
        members = cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0
        if np.count_nonzero(members) < least_cells:
            break
        labels[members] = len(planes)
        free &= ~members.flat[cells]
        planes.append(plane)
    return _share_out(np.reshape(planes, (-1, 3)), labels, rays, inverse)


def _patch_planes(rays: Array, inverse: Array, usable: Array) -> tuple[Array, float]:
    """Planes through evenly spread small patches, and the noise that the smoother ones show."""
    whole = cv2.erode(usable.astype(np.uint8), np.ones((_PATCH, _PATCH), np.uint8), borderValue=(0,))
    centres = np.flatnonzero(whole)
    if not len(centres):
        return np.zeros((0, 3)), 0.0
    steps = np.arange(_PATCH) - _PATCH // 2
    offsets = (steps[:, None] * inverse.shape[1] + steps).ravel()
    cells = np.random.default_rng(0).choice(centres, _HYPOTHESES)[:, None] + offsets
    patch_rays, values = rays.reshape(-1, 3)[cells].astype(float), inverse.flat[cells][..., None]
    across = patch_rays.transpose(0, 2, 1)
    planes = np.linalg.solve(across @ patch_rays, across @ values)
    return planes[..., 0], float(np.quantile((patch_rays @ planes - values).std(axis=(1, 2)), 0.35))


def _misfit(planes: Array, rays: Array, inverse: Array, tolerance: Array) -> Array:
    """0 on the plane, and 1 at the tolerance and beyond."""
    return np.asarray(np.minimum(np.square((planes.astype(np.float32) @ rays.T - inverse) / tolerance), 1))


def _refine(plane: Array, rays: Array, inverse: Array, tolerance: Array) -> Array:
    """Fit to the cells near the plane, again and again until its error stops falling."""
    misfit = _misfit(plane, rays, inverse, tolerance)
    for _ in range(_MOST_REFINEMENTS):
        fitted = fit_linear(rays, inverse, (1 - misfit) ** 2)
        new_misfit = _misfit(fitted, rays, inverse, tolerance)
        if new_misfit.sum() > misfit.sum() - 0.5:
            break
        plane, misfit = fitted, new_misfit
    return plane


def fit_linear(rays: Array, inverse: Array, weights: Array) -> Array:
    """The three numbers whose product with Nx3 rays is nearest to `inverse`, by weighted least squares."""
    weighted = rays.T * weights.astype(float)
    return np.asarray(cv2.solve(weighted @ rays, weighted @ inverse[:, None], flags=cv2.DECOMP_SVD)[1][:, 0])


def _share_out(planes: Array, labels: Array, rays: Array, inverse: Array) -> tuple[Array, Array]:
    """Along a crease, the plane that was found first has taken cells of its neighbour, which tilt it."""
    taken = labels != NO_PLANE
    if len(planes) > 1:
        misses = np.abs(planes.astype(np.float32) @ rays[taken].T - inverse[taken])
        for index in range(len(planes)):
            beside = cv2.dilate((labels == index).view(np.uint8), np.ones((7, 7), np.uint8))
            misses[index, beside[taken] == 0] = np.inf
        labels[taken] = misses.argmin(axis=0)
    kept = [index for index in range(len(planes)) if np.count_nonzero(labels == index) > _PATCH**2 // 2]
    renumbered = np.full(len(planes) + 1, NO_PLANE)
    renumbered[kept] = np.arange(len(kept))
    labels = renumbered[labels]
    members = [labels == index for index in range(len(kept))]
    fitted = [fit_linear(rays[cells], inverse[cells], np.ones(1)) for cells in members]
    return np.reshape(fitted, (-1, 3)).astype(np.float32), labels
