"""Meshes that Open3D fuses from posed video, scored against the true surface."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import open3d

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation.realsense import RealSenseFilters
from ntrans_ros.evaluation.video import Footage, Scores, completed
from ntrans_ros.geometry.depth import to_metres, to_uint16
from ntrans_ros.inference.completer import Completer

_VOXEL = 0.01  # of the scene's median depth, so that a tabletop and a hall count alike
_BLOCKS = 20_000  # of 8x8x8 voxels, to begin with
_TRUNCATION = 4.0  # voxels
_RECOVERED = 2  # voxels from a true point to the mesh
_PHANTOM = 5  # voxels from the mesh to any true point
_RANGE = 3  # median depths; a mapper leaves out what is further


def score_meshes(completer: Completer, video: Sequence[Footage]) -> Scores:
    """For each source of depth: the share of the true surface that is recovered, and the phantom area as such a share.

    Args:
        completer: Gives the dense and the trusted depth.
        video: Of a scene where nothing moves, with the truth, cameras and poses.
    """
    truths = [frame.truth for frame in video if frame.truth is not None]
    distance = float(np.median(truths[0]))
    voxel, reach = _VOXEL * distance, _RANGE * distance
    surface = _true_points(video, voxel)
    true_mesh = fuse(video, truths, voxel, reach)
    scores = {}
    for name, depths in _sources(completer, video).items():
        mesh = fuse(video, depths, voxel, reach)
        recovered = _distances(true_mesh.vertices, mesh.vertices) <= _RECOVERED * voxel
        corners = np.asarray(mesh.vertices)[np.asarray(mesh.triangles)]
        areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
        phantom = areas[_distances(corners.mean(axis=1), surface) > _PHANTOM * voxel].sum()
        scores[name] = {"recovered": float(recovered.mean()), "phantom": float(phantom / true_mesh.get_surface_area())}
    return scores


def fuse(video: Sequence[Footage], depths: Iterable[Array], voxel: float, reach: float) -> Any:
    """Open3D's mesh of a depth image in metres for each posed frame. Depth beyond `reach` metres is left out."""
    float32 = open3d.core.float32
    grid = open3d.t.geometry.VoxelBlockGrid(("tsdf", "weight"), (float32, float32), (1, 1), voxel, 8, _BLOCKS)
    for frame, depth in zip(video, depths, strict=True):
        assert frame.camera is not None and frame.pose is not None
        camera, image = frame.camera, open3d.t.geometry.Image(open3d.core.Tensor(depth.astype(np.float32)))
        lens = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
        view = (open3d.core.Tensor(lens), open3d.core.Tensor(np.linalg.inv(frame.pose)), 1.0, reach, _TRUNCATION)
        glimpse = depth[::4, ::4]  # Open3D looks for blocks there, and fails if it finds none
        if ((glimpse > 0) & (glimpse < reach)).any():
            grid.integrate(grid.compute_unique_block_coordinates(image, *view), image, *view)
    return grid.extract_triangle_mesh().to_legacy() if grid.hashmap().size() else open3d.geometry.TriangleMesh()


def _sources(completer: Completer, video: Sequence[Footage]) -> dict[str, list[Array]]:
    def filtered(*names: str) -> list[Array]:
        filters = RealSenseFilters(video[0].raw.shape, names)
        return [to_metres(filters(to_uint16(frame.raw))) for frame in video]

    results = completed(completer, video)
    trusted = {method: [np.where(each.trusted, each.depth, 0) for each in own] for method, own in results.items()}
    return {
        "raw": [frame.raw for frame in video],
        "RealSense SDK": filtered("spatial", "temporal", "holes"),
        "SDK without filling": filtered("spatial", "temporal"),
        "trusted single": trusted["single"],
        "trusted steady": trusted["steady"],
    }


def _true_points(video: Sequence[Footage], voxel: float) -> Any:
    """Points on all that the camera saw. Unlike a mesh of the truth, they keep things thinner than a voxel."""
    parts = []
    for frame in video[::2]:
        assert frame.camera is not None and frame.pose is not None and frame.truth is not None
        parts.append(
            frame.camera.points(frame.truth)[::2, ::2].reshape(-1, 3) @ frame.pose[:3, :3].T + frame.pose[:3, 3]
        )
    return _cloud(np.vstack(parts)).voxel_down_sample(voxel).points


def _distances(points: Any, others: Any) -> Array:
    if not len(others):
        return np.full(len(points), np.inf)
    return np.asarray(_cloud(points).compute_point_cloud_distance(_cloud(others)))


def _cloud(points: Any) -> Any:
    return open3d.geometry.PointCloud(open3d.utility.Vector3dVector(np.asarray(points, float)))
