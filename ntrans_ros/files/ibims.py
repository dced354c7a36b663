"""iBims-1 (Koch et al., 2018), as its ibims1_core_raw or ibims1_core_mat folder."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import read_colour, read_depth, read_labels
from ntrans_ros.geometry.camera import Camera, as_camera
from ntrans_ros.geometry.depth import is_measured

_METRES_PER_UNIT = 50 / 65535
_PLANE_KINDS = ("mask_wall", "mask_table", "mask_floor")
_MAPS = ("edges", "mask_invalid", "mask_transp", *_PLANE_KINDS)


class Surveyed(NamedTuple):
    """A frame with labelled edges and planes. Depth is in metres, and 0 where it is invalid or on glass."""

    rgb: Array
    depth: Array
    camera: Camera
    edges: Array | None
    planes: list[Array]


def list_ibims(folder: Path) -> dict[str, Callable[[], Surveyed]]:
    """A way to read each frame, by name. It is empty for any other folder."""
    if (folder / "mask_invalid").is_dir():
        return {file.stem: partial(_read_raw, folder, file.stem) for file in sorted(folder.glob("rgb/[!.]*.png"))}
    return {file.stem: partial(_read_mat, file) for file in sorted(folder.glob("[!.]*.mat"))}


def _read_raw(folder: Path, name: str) -> Surveyed:
    maps = {part: read_labels(file) for part in _MAPS if (file := folder / part / f"{name}.png").exists()}
    calibration = folder / "calib" / f"{name}.txt"
    try:
        camera = as_camera(np.loadtxt(calibration, delimiter=",", encoding="utf-8-sig"))
    except ValueError as error:
        raise NTransError(f"{calibration} must hold fx,fy,cx,cy") from error
    depth = read_depth(folder / "depth" / f"{name}.png") * _METRES_PER_UNIT
    return _surveyed(folder / "rgb" / f"{name}.png", read_colour(folder / "rgb" / f"{name}.png"), depth, camera, maps)


def _read_mat(file: Path) -> Surveyed:
    try:
        data = loadmat(file, simplify_cells=True)["data"]
        camera = as_camera(data["calib"].T)  # MATLAB's intrinsic matrix is transposed
        return _surveyed(file, data["rgb"], data["depth"], camera, {part: data[part] for part in _MAPS})
    except (LookupError, TypeError, ValueError, OSError, NotImplementedError, MatReadError) as error:
        raise NTransError(f"{file} is not an iBims-1 frame ({error})") from error


def _surveyed(file: Path, rgb: Array, depth: Array, camera: Camera, maps: Mapping[str, Array]) -> Surveyed:
    maps = {part: image for part, image in maps.items() if np.size(image)}
    if any(image.shape != rgb.shape[:2] for image in (depth, *maps.values())):
        raise NTransError(f"the depth and the masks of {file} differ from it in size")
    # Despite their names, both masks are non-zero where the depth is good.
    valid = is_measured(depth) & (maps.get("mask_invalid", 1) != 0) & (maps.get("mask_transp", 1) != 0)
    planes = [
        maps[kind] == number for kind in _PLANE_KINDS if kind in maps for number in np.unique(maps[kind]) if number
    ]
    edges = maps["edges"] != 0 if "edges" in maps else None
    return Surveyed(np.ascontiguousarray(rgb), np.where(valid, depth, 0).astype(np.float32), camera, edges, planes)
