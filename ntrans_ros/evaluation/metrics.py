"""Scores of one frame."""

import numpy as np

from ntrans_ros.arrays import Array


def score_frame(
    depth: Array, uncertainty: Array | None, truth: Array, scored: Array, filled: Array
) -> dict[str, float]:
    """RMSE and REL over the `scored` pixels; AUSE and coverage over the `filled` ones.

    A pixel left empty counts with its whole depth as error.
    """
    error = np.abs(np.where(np.isfinite(depth), depth, 0).astype(float) - truth)
    scores = {"rmse": np.sqrt(np.mean(error[scored] ** 2)), "rel": np.mean(error[scored] / truth[scored])}
    if uncertainty is not None:
        scores["ause"] = ause(error[filled], uncertainty[filled])
        scores["coverage"] = np.mean(error[filled] <= 2 * uncertainty[filled])
    return {name: float(value) for name, value in scores.items()}


def ause(error: Array, uncertainty: Array) -> float:
    """Area under the sparsification error: 0 when uncertainty ranks the errors perfectly."""
    kept = np.maximum(1, len(error) - np.arange(100) * len(error) // 100)

    def mean_error_of_kept(order: Array) -> Array:
        return np.asarray(np.cumsum(error[order])[kept - 1] / kept)

    excess = mean_error_of_kept(np.argsort(uncertainty, kind="stable")) - mean_error_of_kept(np.argsort(error))
    return float(excess.mean() / error.mean()) if error.any() else 0.0
