"""What the files beside the images state, in the usual layouts: intrinsics, the depth's unit, and times."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ntrans_ros.errors import NTransError
from ntrans_ros.files.images import read_colour
from ntrans_ros.files.names import frame_name, time_in_name
from ntrans_ros.geometry.camera import Camera, as_camera
from ntrans_ros.geometry.depth import MILLIMETRES

TUM_UNITS = 5000.0
_TUM_LISTS = ("rgb.txt", "depth.txt", "associate.txt", "association.txt", "associations.txt")
_CALIBRATIONS = (
    "intrinsic/intrinsic_color.txt",  # ScanNet
    "intrinsic.json",  # Open3D
    "camera_intrinsic.json",
    "camera-intrinsics.txt",  # 3DMatch
    "../camera-intrinsics.txt",
)
_BOP_CAMERAS = "scene_camera.json"


class Calibration(NamedTuple):
    """Each is None where it is not stated."""

    camera: Camera | None = None
    units_per_metre: float | None = None


def read_calibration(path: Path) -> Calibration:
    """Read Open3D's JSON, or text with fx, fy, cx and cy, or with a 3x3 or 4x4 matrix.

    Raises:
        NTransError: The file holds none of these.
    """
    with _reading(path, "intrinsics"):
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".json":
            stated = json.loads(text)
            camera = as_camera(np.reshape(stated["intrinsic_matrix"], (3, 3), order="F"))
            return Calibration(camera, _positive(stated["depth_scale"]) if "depth_scale" in stated else None)
        numbers = np.array(text.replace(",", " ").split(), float)
        side = {9: 3, 16: 4}.get(len(numbers))
        return Calibration(as_camera(numbers.reshape(side, side)[:3, :3] if side else numbers))


class Layout:
    """The folder that holds a recording's images, or their folders."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def is_recording(self) -> bool:
        """Whether its files are those of a layout that holds a sensor's depth."""
        return any((self.root / name).exists() for name in (*_TUM_LISTS, *_CALIBRATIONS, _BOP_CAMERAS))

    def time(self, image: Path) -> float | None:
        """Seconds, from TUM's lists or from the file's name."""
        return self._listed_times.get((image.parent.name, image.name), time_in_name(image))

    def is_listed(self, image: Path) -> bool:
        """Whether TUM's lists name the file."""
        return (image.parent.name, image.name) in self._listed_times

    def units_per_metre(self, depth: Path) -> float | None:
        """The unit of a depth file, if it is stated."""
        is_tum = self.is_listed(depth) or (self.root.name.startswith("rgbd_dataset_") and time_in_name(depth))
        return TUM_UNITS if is_tum and depth.suffix.lower() == ".png" else self._stated(depth).units_per_metre

    def camera(self, rgb: Path) -> Camera | None:
        """The intrinsics of a colour file, if they are stated."""
        return self._stated(rgb).camera

    def check_against(self, rgb: Path) -> None:
        """Forget the folder's intrinsics if they are for another size: ScanNet's export can shrink the images."""
        if camera := self._shared.camera:
            with suppress(NTransError):  # a damaged image is reported when its frame is read
                height, width = read_colour(rgb).shape[:2]
                if not (0.35 < camera.cx / width < 0.65 and 0.35 < camera.cy / height < 0.65):
                    self._shared = self._shared._replace(camera=None)

    def _stated(self, image: Path) -> Calibration:
        name = frame_name(image)
        return self._per_frame.get(int(name), self._shared) if name.isdecimal() else self._shared

    @cached_property
    def _shared(self) -> Calibration:
        files = [self.root / name for name in _CALIBRATIONS if (self.root / name).is_file()]
        return read_calibration(files[0]) if files else Calibration()

    @cached_property
    def _per_frame(self) -> dict[int, Calibration]:
        if not (path := self.root / _BOP_CAMERAS).is_file():
            return {}
        with _reading(path, "BOP's cam_K and depth_scale"):
            return {
                int(number): Calibration(
                    as_camera(np.reshape(stated["cam_K"], (3, 3))),
                    MILLIMETRES / _positive(stated.get("depth_scale", 1)),
                )
                for number, stated in json.loads(path.read_bytes()).items()
            }

    @cached_property
    def _listed_times(self) -> dict[tuple[str, str], float]:
        """By folder and file name. The two files on a line of associations get one time, so that they pair up."""
        times = {}
        for path in filter(Path.is_file, (self.root / name for name in _TUM_LISTS)):
            with _reading(path, "lines of a time and a file"):
                for line in path.read_text(encoding="utf-8-sig").splitlines():
                    words = line.partition("#")[0].split()
                    for file in map(Path, words[1::2]):
                        times[file.parent.name, file.name] = float(words[0])
        return times


def _positive(value: float) -> float:
    if not 0 < value < np.inf:
        raise ValueError(f"depth_scale is {value}")
    return float(value)


@contextmanager
def _reading(path: Path, content: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise NTransError(f"{path} must hold {content} ({error})") from error
