"""Frames' names and times, and which files belong together."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import IMAGE_SUFFIXES

_ROLE = re.compile(r"[-_. ]*(?<![a-z])(rgb|colou?r|depth|raw|mask)(?![a-z])[-_. ]*", re.IGNORECASE)
_UNIX_TIME = re.compile(r"([1-9]\d{9})(?:\.(\d+)|(\d{3}|\d{6}|\d{9}))")
_LARGEST_GAP = 0.02  # seconds, as in TUM's associate.py


def frame_name(path: Path) -> str:
    """A file's name without its role, so that rgb_01.jpg and 01.depth.png are both frame 01."""
    return _ROLE.sub("_", path.stem).strip("_") or "frame"


def time_in_name(path: Path) -> float | None:
    """Seconds, if the name is a Unix time: with a fraction, or in whole milli-, micro- or nanoseconds."""
    time = _UNIX_TIME.fullmatch(frame_name(path))
    return float(f"{time[1]}.{time[2] or time[3]}") if time else None


def holds_colour_and_depth(folder: Path) -> bool:
    """Whether the folder's file names show both, as frame-000000.color.png and frame-000000.depth.png do."""
    return {"rgb", "depth"} <= set(map(_role, _images(folder)))


def images_by_frame(folder: Path, role: str | None = None) -> dict[str, Path]:
    """A folder's images by frame name, in natural order: 9 comes before 10. Hidden files are passed over.

    Args:
        folder: If it does not exist, there are no images.
        role: rgb, depth or mask. Of a folder with both colour and depth, only the files with this role are taken.

    Raises:
        NTransError: Two files have the same frame name.
    """
    paths = _images(folder)
    if role and holds_colour_and_depth(folder):
        paths = [path for path in paths if _role(path) == role]
    images: dict[str, Path] = {}
    for path in sorted(paths, key=_natural_order):
        other = images.setdefault(frame_name(path), path)
        if other != path:
            raise NTransError(f"{other} and {path} are both frame {frame_name(path)}: keep one in that folder")
    return images


def pair_by_time(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, str]:
    """Partners in `second` for names in `first`. The nearest pair up first, each once, and at most 20 ms apart."""
    names = sorted(second, key=second.__getitem__)
    times = [second[name] for name in names]
    candidates = [
        (abs(second[other] - time), name, other)
        for name, time in first.items()
        for other in names[bisect_left(times, time - _LARGEST_GAP) : bisect_right(times, time + _LARGEST_GAP)]
    ]
    pairs: dict[str, str] = {}
    taken = set()
    for _, name, other in sorted(candidates):
        if name not in pairs and other not in taken:
            pairs[name] = other
            taken.add(other)
    return pairs


def _images(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")]


def _role(path: Path) -> str | None:
    words = _ROLE.findall(path.stem.lower())
    return {"color": "rgb", "colour": "rgb", "raw": "depth"}.get(words[-1], words[-1]) if words else None


def _natural_order(path: Path) -> list[str | Decimal]:
    parts = re.split(r"(\d+(?:\.\d+)?)", frame_name(path))  # text and numbers take turns
    return [Decimal(part) if place % 2 else part for place, part in enumerate(parts)]
