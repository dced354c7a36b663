"""The choices that shape the network, stored with its weights."""

from dataclasses import dataclass

STRIDE = 16
"""The coarsest stride: the network's input sizes are multiples of it."""


@dataclass(frozen=True)
class Architecture:
    """Sizes of the network's parts."""

    widths: tuple[int, ...] = (32, 48, 64, 96)
    """Channels at strides 2, 4, 8 and 16."""
    bins: int = 130
    """K, the length of an ordinal vector."""
    heads: int = 3
    """Attention heads."""
    window: int = 5
    """Side of the neutrosophic transform's local mean, in pixels."""

    def __post_init__(self) -> None:
        sizes = (*self.widths, self.bins, self.heads, self.window)
        if not all(0 < size <= 1024 for size in sizes) or self.widths[-1] % self.heads or self.window % 2 == 0:
            raise ValueError(f"{self} is not a possible architecture")
