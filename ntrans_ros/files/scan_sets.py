"""Pictures with a lidar's scans on disk: a pair of files, a pair of folders, or a data set with lidar/."""

from dataclasses import replace
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import FrameFiles, list_pairs
from ntrans_ros.files.names import frame_name
from ntrans_ros.files.scans import CLOUD_SUFFIXES

SCANS, POSE = "lidar", "lidar_to_camera.txt"


def is_scan_set(folder: Path) -> bool:
    """Whether the folder has rgb/ and lidar/, and no depth camera's raw/."""
    return (folder / "rgb").is_dir() and (folder / SCANS).is_dir() and not (folder / "raw").is_dir()


def holds_clouds(path: Path) -> bool:
    """Whether a file, or every file of a folder, is a cloud by its name."""
    files = _visible(path) if path.is_dir() else [path]
    return bool(files) and all(file.suffix.lower() in CLOUD_SUFFIXES for file in files)


def list_scans(rgb: Path, clouds: Path) -> tuple[list[FrameFiles], list[Path]]:
    """A frame for each picture, with the cloud of the same name, if any, as `raw`; and the clouds that lack a picture.

    Raises:
        NTransError: Two clouds have the same name, or a file beside the pictures is malformed.
    """
    frames, _ = list_pairs(rgb, None)
    if not clouds.is_dir():
        return [replace(frame, raw=clouds) for frame in frames], []
    by_name: dict[str, Path] = {}
    for path in _visible(clouds):
        name = frame_name(path.with_name(path.name.replace(".pcd.bin", ".bin")))
        if path.suffix.lower() in (*CLOUD_SUFFIXES, ".npy") and by_name.setdefault(name, path) != path:
            raise NTransError(f"{by_name[name]} and {path} are both frame {name}: keep one in that folder")
    return [replace(frame, raw=by_name.pop(frame_name(frame.rgb), None)) for frame in frames], list(by_name.values())


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
