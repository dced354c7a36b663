"""From arrays to completed depth and its products. This package knows only arrays."""
