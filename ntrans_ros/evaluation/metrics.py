"""Scores of one frame that compare depths pixel by pixel."""

import numpy as np

from ntrans_ros.arrays import Array

RANGES = 10  # intervals of 1 m; the last has no end
_REFERENCE_PLANE = 3.0  # metres
_WRONG = 0.05  # of the truth; a reading within it is sound
_FAR_OFF = 0.1
_LEAST_DEPTH = 1e-3  # stands in for an empty pixel where a logarithm or a ratio is needed


def average_errors(depth: Array, truth: Array) -> dict[str, float]:
    """Over flat arrays. An empty pixel is 0, so its whole depth counts as error."""
    error = np.abs(depth - truth.astype(float))
    log_error = np.abs(np.log(np.maximum(depth, _LEAST_DEPTH) / truth.astype(float)))
    scores = {
        "rmse": np.sqrt(np.mean(error**2)),
        "log_rmse": np.sqrt(np.mean(log_error**2)),
        "rel": np.mean(error / truth),
        "squared_rel": np.mean(error**2 / truth),
        **{f"delta{power}": np.mean(log_error < power * np.log(1.25)) for power in (1, 2, 3)},
    }
    return {name: float(value) for name, value in scores.items()}


def errors_by_range(depth: Array, truth: Array) -> dict[int, dict[str, float]]:
    """The average errors in each 1 m interval of the truth, by the interval's start."""
    interval = np.minimum(truth, RANGES).astype(int)
    return {
        start: average_errors(depth[interval == start], truth[interval == start])
        for start in np.unique(interval).tolist()
    }


def directed_errors(depth: Array, truth: Array) -> dict[str, float]:
    """The shares that are put on the wrong side of a plane 3 m away."""
    seems_far, is_far = depth > _REFERENCE_PLANE, truth > _REFERENCE_PLANE
    return {"too_far": float(np.mean(seems_far & ~is_far)), "too_near": float(np.mean(is_far & ~seems_far))}


def uncertainty_scores(error: Array, uncertainty: Array) -> dict[str, float]:
    """How well the uncertainty ranks the errors, and the share of them within two sigma."""
    return {"ause": ause(error, uncertainty), "coverage": float(np.mean(error <= 2 * uncertainty))}


def surely_wrong(error: Array, uncertainty: Array, truth: Array) -> float:
    """The share of errors that pass both 5% of the truth and three sigma."""
    return float(np.mean((error > _WRONG * truth) & (error > 3 * uncertainty)))


def sound_reading_errors(depth: Array, raw: Array, truth: Array) -> dict[str, float]:
    """REL where the sensor was within 5% of the truth, and how much more that is than the sensor's own."""
    sound = (truth > 0) & (np.abs(raw - truth) <= _WRONG * truth)
    if not sound.any():
        return {}
    ours, sensors = (float(np.mean(np.abs(image - truth)[sound] / truth[sound])) for image in (depth, raw))
    return {"sound_rel": ours, "added_rel": ours - sensors}


def trusted_scores(trusted: Array, raw: Array, truth: Array) -> dict[str, float]:
    """The count of trusted pixels beside the sensor's, and the share of each that is over 10% wrong."""
    scores = {"trusted_count": float(np.count_nonzero(trusted) / np.count_nonzero(raw))} if raw.any() else {}
    for name, depth in (("trusted_wrong", trusted), ("sensor_wrong", raw)):
        if (judged := (depth > 0) & (truth > 0)).any():
            scores[name] = float(np.mean(np.abs(depth - truth)[judged] > _FAR_OFF * truth[judged]))
    return scores


def ause(error: Array, uncertainty: Array) -> float:
    """Area under the sparsification error: 0 when uncertainty ranks the errors perfectly."""
    kept = np.maximum(1, len(error) - np.arange(100) * len(error) // 100)

    def mean_error_of_kept(order: Array) -> Array:
        return np.asarray(np.cumsum(error[order])[kept - 1] / kept)

    excess = mean_error_of_kept(np.argsort(uncertainty, kind="stable")) - mean_error_of_kept(np.argsort(error))
    return float(excess.mean() / error.mean()) if error.any() else 0.0
