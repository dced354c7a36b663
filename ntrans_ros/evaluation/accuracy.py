"""Scoring methods on a data set."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.metrics import score_frame
from ntrans_ros.files.folders import list_data_set
from ntrans_ros.files.images import read_colour, read_depth
from ntrans_ros.pipeline.depth import is_measured, resize_depth, to_metres

Method = Callable[[Array, Array], tuple[Array, Array | None]]
"""Colour and raw metres to depth and, if the method has one, uncertainty."""

_SPARSE = 0.05  # the share of pixels measured below which a frame is scored as NYUv2's protocol does


class FrameScore(NamedTuple):
    """One method's scores on one frame."""

    method: str
    frame: str
    source: str
    scores: dict[str, float]


def score_data_set(folder: Path, methods: Mapping[str, Method]) -> Iterator[FrameScore]:
    """Sparse frames are scored on every pixel that has a truth; others only in their holes."""
    for frame in tqdm(list_data_set(folder), desc=folder.name, leave=False, disable=None):
        if frame.raw is None or frame.truth is None:
            raise NTransError(f"scoring needs both raw/ and depth/, and {frame.rgb} lacks a partner in one of them")
        rgb = read_colour(frame.rgb)
        raw, truth = (resize_depth(to_metres(read_depth(path)), rgb.shape[:2]) for path in (frame.raw, frame.truth))
        known = is_measured(truth)
        filled = known & (raw == 0)
        if not filled.any():
            continue
        scored = known if np.mean(is_measured(raw)) < _SPARSE else filled
        for name, method in methods.items():
            yield FrameScore(name, frame.name, frame.source, score_frame(*method(rgb, raw), truth, scored, filled))
