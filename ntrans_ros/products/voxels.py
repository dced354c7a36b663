"""Thinning a cloud to one point for each voxel."""

import numpy as np

from ntrans_ros.arrays import Array

_SIDE = 8192  # voxels, so that three coordinates and an index of 24 bits fit in one integer


def occupied_voxels(points: Array, chosen: Array, size: float) -> tuple[Array, Array]:
    """For each voxel that holds chosen ones of the 3xN points, the index of the first of them and their number."""
    # An image's neighbouring pixels mostly share a voxel, so only the first of each such run is sorted.
    cells, begins = np.empty(points.shape, np.int16), np.ones(len(chosen), bool)
    begins[1:] = chosen[1:] != chosen[:-1]
    for coordinate, cell in zip(points, cells, strict=True):  # one at a time stays in the processor's cache
        with np.errstate(invalid="ignore"):
            cell[:] = (coordinate * np.float32(1 / size) + _SIDE // 2).clip(0, _SIDE - 1)
        begins[1:] |= cell[1:] != cell[:-1]
    firsts = np.flatnonzero(begins)
    lengths, runs = np.diff(firsts, append=len(chosen)), np.flatnonzero(chosen[firsts])
    x, y, z = cells.take(firsts[runs], axis=1).astype(np.int64)
    # With the index in the low bits, a plain sort does the work of a stable argsort, several times faster.
    ordered = np.sort(y << 50 | x << 37 | z << 24 | runs)
    starts, runs = np.flatnonzero(np.diff(ordered >> 24, prepend=-1) != 0), ordered & 0xFFFFFF
    return firsts[runs[starts]], np.add.reduceat(lengths[runs], starts)


def one_per_voxel(points: Array, size: float) -> Array:
    """The first of the 3xN points in each voxel."""
    return points.take(occupied_voxels(points, np.ones(points.shape[1], bool), size)[0], axis=1)
