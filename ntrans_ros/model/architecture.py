"""The choices that shape the network, stored with its weights."""

import math
from dataclasses import dataclass

from ntrans_ros.errors import NTransError

STRIDE = 16
"""The coarsest stride: the network's input sizes are multiples of it."""
VIEW = (256, 192)
"""The width and height that a whole picture is brought to, for depth from colour alone."""
SPARSE = 0.1
"""A frame with a smaller share of its pixels measured is sparse."""


@dataclass
class Architecture:
    """The parts' sizes, the working resolution, and the paper's ablation switches."""

    widths: tuple[int, ...] = (32, 48, 64, 96)
    """Channels at strides 2, 4, 8 and 16."""
    blocks: tuple[int, ...] = (1, 2, 4, 2)
    """Residual blocks at the same strides."""
    bins: int = 130
    """K, the length of an ordinal vector."""
    heads: int = 3
    """Attention heads."""
    window: int = 5
    """Side of the neutrosophic transform's local mean, in pixels."""
    multi_scale: bool = True
    """Whether strides 16 and 8 estimate depth too, and every stage has a loss."""
    neutrosophic: bool = True
    """Whether the network sees T, I and F."""
    attention: bool = True
    """Whether the encoders end in NeutroTR's attention."""
    correction: str = "ordinal"
    """How a stage corrects its depth: ordinal, regression or classification."""
    repair: bool = True
    """Whether readings are doubted, corrected and denoised. Without it, only holes are filled."""
    dense_cells: int = 33_000
    """About how many cells a depth camera's frame is reduced to."""
    sparse_cells: int = 70_000
    """The same for a sparse frame, whose readings cannot bring the detail back afterwards."""

    def __post_init__(self) -> None:
        self.widths, self.blocks = tuple(self.widths), tuple(self.blocks)
        sizes = (*self.widths, self.bins, self.heads, self.window)
        if len(self.widths) != 4 or not all(0 < size <= 1024 for size in sizes):
            raise NTransError("an architecture has four widths, and all its sizes are from 1 to 1024")
        if len(self.blocks) != 4 or not all(0 <= count <= 16 for count in self.blocks):
            raise NTransError("an architecture has four counts of blocks, each from 0 to 16")
        if self.widths[-1] % self.heads or 96 % self.heads or self.window % 2 == 0:
            raise NTransError("heads must divide 96 and the last width, and window must be odd")
        if not all(1000 <= cells <= 1_000_000 for cells in (self.dense_cells, self.sparse_cells)):
            raise NTransError("dense_cells and sparse_cells must be from 1,000 to 1,000,000")
        if self.correction not in ("ordinal", "regression", "classification"):
            raise NTransError(f"correction must be ordinal, regression or classification, not {self.correction!r}")

    def reduction_factor(self, height: int, width: int, *, sparse: bool = False) -> int:
        """The side of a cell in pixels, for a frame of this size."""
        return max(1, round(math.sqrt(height * width / (self.sparse_cells if sparse else self.dense_cells))))
