"""The settings of a stream of frames. They are the node's parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.inference.options import Options
from ntrans_ros.products.costmap.footprint import parse_footprint
from ntrans_ros.products.thresholds import Thresholds

_USUAL = Thresholds()


def _fixed(default: Any, description: str, within: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"description": description, "within": within, "live": False})


def _live(default: Any, description: str, within: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"description": description, "within": within, "live": True})


@dataclass(frozen=True)
class Settings:
    """Each field has a description, and numbers have a range. Live ones may change between frames."""

    device: str = _fixed("auto", "auto, cpu, cuda or cuda:N")
    weights: str = _fixed("", "a weights file; empty for the shipped one")
    threads: int = _fixed(2, "CPU threads for the images; all but one infer", (1, 256))
    max_rate: float = _fixed(0.0, "most frames completed a second; 0 for no limit", (0, 1000))
    slop: float = _fixed(0.0, "largest gap between paired stamps, in seconds; 0 for half the faster period", (0, 10))
    noise_floor: float = _fixed(0.002, "a in the sensor's noise a + b*z^2, in metres", (0, 10))
    noise_growth: float = _fixed(0.003, "b in the sensor's noise a + b*z^2, in 1/metres", (0, 10))

    depth_scale: float = _live(0.0, "input depth units in a metre; 0 for integer mm and float metres", (0, 1e6))
    output_encoding: str = _live("32FC1", "of the completed depth: 32FC1 (metres) or 16UC1 (millimetres)")
    min_valid_fraction: float = _live(0.02, "with a smaller share of pixels measured, the sensor is blind", (0, 1))
    keep_measured: bool = _live(Options.keep_measured, "pass the sensor's readings through exactly, uncorrected")
    steady: bool = _live(True, "fuse each frame with those before it, which calms noise and bridges passing holes")
    max_relative_uncertainty: float = _live(
        Options.max_relative_uncertainty, "a pixel is trusted if its sigma is under this share of its depth", (0, 1)
    )
    rectified: bool = _live(False, "the colour image is rectified: project with P, not with K and D")
    depth_pose: str = _live("", "the depth sensor in the colour frame, 'x y z qx qy qz qw'; empty for TF")
    base_frame: str = _live("base_link", "the robot's frame, whose z points up from the floor")
    odom_frame: str = _live("odom", "a frame that is fixed in the world, in which TF gives the camera's motion")
    camera_pose: str = _live("", "the colour camera's optical frame in base_frame, 'x y z qx qy qz qw'; empty for TF")

    max_range: float = _live(
        _USUAL.max_range, "the sensor's range in metres; nothing is marked or cleared beyond it", (0.1, 100)
    )
    voxel_size: float = _live(
        _USUAL.voxel_size, "side of the voxels that thin the navigation clouds, in metres", (0.01, 1)
    )
    min_voxel_pixels: int = _live(_USUAL.min_voxel_pixels, "sampled pixels that a voxel needs to mark", (1, 10_000))
    min_voxel_area: float = _live(_USUAL.min_voxel_area, "surface that a voxel needs to mark, in square metres", (0, 1))
    max_uncertainty: float = _live(
        _USUAL.max_uncertainty, "a filled pixel marks only if its sigma is smaller, in metres", (0, 10)
    )
    clearing_sigmas: float = _live(_USUAL.clearing_sigmas, "clearing rays stop this many sigmas short", (0, 10))
    clear_through_filled: bool = _live(
        _USUAL.clear_through_filled, "clear along filled pixels too, which can erase black or glass objects"
    )
    min_height: float = _live(_USUAL.min_height, "bottom of the scan's band in base_frame, in metres", (-100, 100))
    max_height: float = _live(
        _USUAL.max_height, "top of the scan and the costmap in base_frame, in metres", (-100, 100)
    )
    step_height: float = _live(
        _USUAL.step_height, "anything higher above the floor is an obstacle, in metres", (0.01, 1)
    )
    footprint: str = _live("", "nothing is marked inside this outline in base_frame, '[[x, y], [x, y], ...]'")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, within = getattr(self, setting.name), setting.metadata["within"]
            if within and not within[0] <= value <= within[1]:
                raise NTransError(f"{setting.name} must be from {within[0]:g} to {within[1]:g}, not {value}")
        if not isinstance(self.threads, int):
            raise NTransError(f"threads must be a whole number, not {self.threads}")
        if self.output_encoding not in ("32FC1", "16UC1"):
            raise NTransError(f"output_encoding must be 32FC1 or 16UC1, not {self.output_encoding!r}")
        if self.min_height >= self.max_height:
            raise NTransError(f"min_height ({self.min_height}) must be below max_height ({self.max_height})")
        for pose in filter(None, (self.depth_pose, self.camera_pose)):
            Pose.parse(pose)
        parse_footprint(self.footprint)

    def completer_options(self) -> Options:
        """Those that `Completer` takes."""
        return Options(
            noise=(self.noise_floor, self.noise_growth),
            min_valid_fraction=self.min_valid_fraction,
            keep_measured=self.keep_measured,
            max_relative_uncertainty=self.max_relative_uncertainty,
        )

    def thresholds(self) -> Thresholds:
        """Those that navigation takes."""
        values = {name: getattr(self, name) for name in Thresholds._fields}
        return Thresholds(**values)._replace(footprint=parse_footprint(self.footprint))

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        """A copy with other values, whose names and types are checked. A whole number serves as a float."""
        kinds: dict[str, Any] = {setting.name: type(setting.default) for setting in fields(self)}
        for name, value in values.items():
            if name not in kinds:
                raise NTransError(f"there is no parameter {name!r}")
            if type(value) is not kinds[name] and (type(value), kinds[name]) != (int, float):
                raise NTransError(f"the parameter {name} must be of type {kinds[name].__name__}, not {value!r}")
        return replace(self, **{name: kinds[name](value) for name, value in values.items()})
