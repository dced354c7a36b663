"""Holding a fast engine to the reference."""

import numpy as np

from ntrans_ros.arrays import Array


def check_frame(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """A box before a slanted wall, with holes on both and across their edge."""
    y, x = np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in shape), indexing="ij")
    box = (abs(x - 0.5) < 0.2) & (abs(y - 0.6) < 0.25)
    rgb = np.where(box[..., None], [170, 60, 40], [150, 160, 170]) * (1 - 0.3 * x[..., None])
    depth = np.where(box, 1.5 + 0.2 * y, 3 / (1 + 0.5 * x)) * (np.sin(17 * x) * np.sin(13 * y) < 0.3)
    return rgb.astype(np.uint8), depth.astype(np.float32)


def disagreement(outputs: list[Array], reference: list[Array]) -> str | None:
    """How an engine's outputs stray from the reference, or None if they are close enough.

    A pixel on an edge may take the other side for a rounding error, so the worst 1% do not count.
    """
    limits = [("depth", 0.001, 0.01), ("uncertainty", 0.02, 0.15)]
    for output, expected, (name, mean_limit, tail_limit) in zip(outputs, reference, limits, strict=False):
        error = np.abs(output / expected - 1)
        tail = np.percentile(error, 99)
        mean = np.minimum(error, tail).mean()
        if not (mean < mean_limit and tail < tail_limit):
            return f"{name} differs by {mean:.2%} on average and by {tail:.2%} at the 99th percentile"
    return None
