"""NYUv2's usual HDF5 release (Ma and Karaman, 2018): a folder for each scene, and a file for each frame."""

from pathlib import Path

import h5py
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.limits import check_size


def list_hdf5_frames(folder: Path) -> list[Path]:
    """Only one level down, so that the release's top folder does not mix its test split into training."""
    return sorted(folder.glob("*/[!.]*.h5"))


def read_hdf5_frame(path: Path) -> tuple[Array, Array]:
    """HxWx3 uint8 colour, and HxW depth in metres."""
    try:
        with h5py.File(path, "r") as file:
            rgb, depth = file["rgb"], file["depth"]
            if depth.ndim != 2 or rgb.shape != (3, *depth.shape) or rgb.dtype != np.uint8:
                raise NTransError(f"{path} must hold rgb as 3xHxW uint8 and depth as HxW")
            check_size(str(path), *depth.shape)
            return np.ascontiguousarray(rgb[()].transpose(1, 2, 0)), depth[()]
    except (OSError, KeyError) as error:
        raise NTransError(f"cannot read rgb and depth from {path}: {error}") from error
