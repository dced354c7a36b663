"""The settings of a stream of frames. They are the node's parameters."""

from dataclasses import dataclass, field, fields
from typing import Any

from ntrans_ros.errors import NTransError


def _setting(default: Any, description: str, *, within: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"description": description, "within": within})


@dataclass(frozen=True)
class Settings:
    """Each field has a description, and numbers have a range."""

    device: str = _setting("auto", "auto, cpu, cuda or cuda:N")
    weights: str = _setting("", "a weights file; empty for the shipped one")
    threads: int = _setting(2, "CPU threads for inference", within=(1, 256))
    max_rate: float = _setting(0.0, "most frames completed a second; 0 for no limit", within=(0, 1000))
    slop: float = _setting(
        0.0, "largest gap between paired stamps, in seconds; 0 for half the faster stream's period", within=(0, 10)
    )
    depth_scale: float = _setting(
        0.0, "input depth units in a metre; 0 for millimetres in integers and metres in floats", within=(0, 1e6)
    )
    output_encoding: str = _setting("32FC1", "of the completed depth: 32FC1 (metres) or 16UC1 (millimetres)")
    min_valid_fraction: float = _setting(
        0.02, "with a smaller share of pixels measured, the sensor counts as blind", within=(0, 1)
    )
    noise_floor: float = _setting(0.002, "a in the sensor's noise a + b*z^2, in metres", within=(0, 10))
    noise_growth: float = _setting(0.003, "b in the sensor's noise a + b*z^2, in 1/metres", within=(0, 10))
    rectified: bool = _setting(False, "the colour image is rectified: project with P, not with K and D")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, within = getattr(self, setting.name), setting.metadata["within"]
            if within and not within[0] <= value <= within[1]:
                raise NTransError(f"{setting.name} must be from {within[0]:g} to {within[1]:g}, not {value}")
        if not isinstance(self.threads, int):
            raise NTransError(f"threads must be a whole number, not {self.threads}")
        if self.output_encoding not in ("32FC1", "16UC1"):
            raise NTransError(f"output_encoding must be 32FC1 or 16UC1, not {self.output_encoding!r}")
