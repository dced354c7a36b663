"""What a completer may be told besides its device and weights."""

from dataclasses import dataclass

from ntrans_ros.errors import NTransError

DEFAULT_THREADS = 2


@dataclass(frozen=True)
class Options:
    """`Completer` describes each."""

    noise: tuple[float, float] = (0.002, 0.003)
    min_valid_fraction: float = 0.0
    keep_measured: bool = False
    max_relative_uncertainty: float = 0.03

    def __post_init__(self) -> None:
        if len(self.noise) != 2 or not all(0 <= term <= 10 for term in self.noise):
            raise NTransError(f"noise must be two numbers from 0 to 10, not {self.noise}")
        for name in ("min_valid_fraction", "max_relative_uncertainty"):
            if not 0 <= getattr(self, name) <= 1:
                raise NTransError(f"{name} must be from 0 to 1, not {getattr(self, name)}")
