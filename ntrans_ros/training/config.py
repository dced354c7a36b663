"""A training run's settings, from one YAML file and the command line."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ntrans_ros.errors import NTransError
from ntrans_ros.model.architecture import STRIDE, Architecture
from ntrans_ros.training.losses import LossWeights
from ntrans_ros.training.samples import Mix

_SENSOR_SHARE = 0.45  # of the samples that are not sparse


@dataclass
class TrainingConfig:
    """docs/training.md describes each field."""

    minutes: float = 60.0
    steps: int | None = None
    start_from: str = "shipped"
    learning_rate: float = 0.0005
    batch: int = 8
    crop: list[int] = field(default_factory=lambda: [176, 144])
    sparse_share: float = 0.3
    sensor_share: float | None = None
    plain_share: float = 0.6
    removal_share: float = 0.25
    colour_only_share: float = 0.05
    generated_scenes: int = 0
    validation_share: float = 0.05
    validation_samples: int = 80
    checkpoint_minutes: float = 5.0
    device: str = "auto"
    threads: int = 2
    workers: int = 0
    pool: int = 0
    half_precision: bool | None = None
    compile: bool = False
    cuda_graph: bool = False
    seed: int = 0
    architecture: Architecture = field(default_factory=Architecture)
    losses: LossWeights = field(default_factory=LossWeights)

    def __post_init__(self) -> None:
        for name in ("minutes", "learning_rate", "batch", "validation_samples", "checkpoint_minutes", "threads"):
            if not 0 < getattr(self, name) < float("inf"):
                raise NTransError(f"{name} must be positive, not {getattr(self, name)}")
        if self.steps is not None and self.steps < 1:
            raise NTransError(f"steps must be positive, not {self.steps}")
        for name in ("generated_scenes", "workers", "pool", "seed"):
            if getattr(self, name) < 0:
                raise NTransError(f"{name} must not be negative")
        for name in ("sparse_share", "plain_share", "removal_share", "colour_only_share", "validation_share"):
            if not 0 <= getattr(self, name) <= 1:
                raise NTransError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
        if self.sensor_share is not None and not 0 <= self.sensor_share <= 1 - self.sparse_share:
            raise NTransError(f"sensor_share must be from 0 to what sparse_share leaves, not {self.sensor_share}")
        if not self.architecture.repair:
            raise NTransError("architecture.repair cannot be switched off for training")
        if self.architecture != Architecture() and self.start_from != "imagenet":
            raise NTransError("weights bring their own architecture: to choose one, set start_from to imagenet")
        if len(self.crop) != 2 or any(side < 4 * STRIDE or side % STRIDE for side in self.crop):
            raise NTransError(f"crop must be [width, height], in multiples of {STRIDE} from 64 up, not {self.crop}")

    def mix(self) -> Mix:
        """The shares of each kind of sample."""
        sensor_share = _SENSOR_SHARE * (1 - self.sparse_share) if self.sensor_share is None else self.sensor_share
        return Mix(self.sparse_share, sensor_share, self.plain_share, self.removal_share)

    def share_spent(self, minutes: float, steps: float) -> float:
        """How much of the budget a run has used, from 0 to 1. The budget ends with its minutes or its steps."""
        return min(1.0, max(minutes / self.minutes, steps / self.steps if self.steps else 0.0))


def load_config(path: Path | None, overrides: list[str]) -> TrainingConfig:
    """The defaults, then the file, then `name=value` overrides."""
    try:
        from_file: Any = (yaml.safe_load(path.read_bytes()) if path else None) or {}
        if not isinstance(from_file, dict):
            raise NTransError(f"{path} must hold `name: value` lines")
        merged = OmegaConf.merge(OmegaConf.structured(TrainingConfig), from_file, OmegaConf.from_dotlist(overrides))
        return cast(TrainingConfig, OmegaConf.to_object(merged))
    except (OmegaConfBaseException, yaml.YAMLError, TypeError) as error:
        raise NTransError(f"bad training settings: {' '.join(str(error).split())}") from error
