"""Finding the files that belong together, in two folders or in a data set."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import IMAGE_SUFFIXES
from ntrans_ros.geometry.camera import Camera, as_camera

_ROLE = re.compile(r"[-_. ]*(?<![a-z])(rgb|colou?r|depth|raw|mask)(?![a-z])[-_. ]*", re.IGNORECASE)


@dataclass(frozen=True)
class FrameFiles:
    """One frame of a data set."""

    name: str
    source: str
    scene: str
    rgb: Path
    raw: Path | None
    """What the sensor gave."""
    truth: Path | None
    labels: Path | None
    camera: Camera | None


def frame_name(path: Path) -> str:
    """A file's name without its role, so that rgb_01.jpg and 01.depth.png are both frame 01."""
    return _ROLE.sub("_", path.stem).strip("_") or "frame"


def images_by_frame(folder: Path) -> dict[str, Path]:
    """A folder's images by frame name. Hidden files are passed over."""
    images: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."):
            other = images.setdefault(frame_name(path), path)
            if other != path:
                raise NTransError(f"{other} and {path} are both frame {frame_name(path)}: keep one in that folder")
    return images


def list_data_set(folder: Path) -> list[FrameFiles]:
    """The frames of a folder with rgb/, raw/ or depth/ or both, and optionally label/ and frames.csv."""
    rgb, raw, truth, labels = (images_by_frame(folder / part) for part in ("rgb", "raw", "depth", "label"))
    if not rgb:
        raise NTransError(f"{folder} is not a data set: there are no images in {folder / 'rgb'}")
    if lonely := sorted(rgb.keys() - raw.keys() - truth.keys()):
        raise NTransError(f"{rgb[lonely[0]]} has no partner in {folder / 'raw'} or {folder / 'depth'}")
    rows = _read_index(folder / "frames.csv")
    frames = []
    for name, path in rgb.items():
        row = rows.get(path.stem, {})
        source, scene = row.get("source") or folder.name, row.get("scene") or name
        frames.append(
            FrameFiles(path.stem, source, scene, path, raw.get(name), truth.get(name), labels.get(name), _camera(row))
        )
    return frames


def _camera(row: dict[str, str]) -> Camera | None:
    values = [row.get(name) or "" for name in ("fx", "fy", "cx", "cy")]
    try:
        return as_camera(tuple(map(float, values))) if any(values) else None
    except ValueError as error:
        raise NTransError(f"frames.csv has bad intrinsics for frame {row['id']}: {values}") from error


def _read_index(path: Path) -> dict[str, dict[str, str]]:
    if not path.exists():
        return {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").strip().splitlines() or [""]
    cells = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True)
    header = [name.strip().lower() for name in next(cells)]
    if "id" not in header:
        raise NTransError(f"{path} must start with a header that has an id column")
    rows = (dict(zip(header, map(str.strip, row), strict=False)) for row in cells)
    return {row["id"]: row for row in rows if "id" in row}
