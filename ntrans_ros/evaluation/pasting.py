"""Pasting an object over a frame, so that the depth behind it is known."""

from dataclasses import replace

import numpy as np

from ntrans_ros.evaluation.cases import Case
from ntrans_ros.training.corruptions import object_outline

_AREA = (0.03, 0.12)  # of the picture
_NEARER = 0.7


def with_pasted_object(case: Case, random: np.random.Generator) -> Case:
    """A rounded, lumpy shape, standing in front of all that it covers."""
    mask = object_outline(case.truth.shape, _AREA, random)
    behind = case.truth[mask & (case.truth > 0)]
    distance = np.float32(_NEARER * behind.min() if behind.size else 1)
    rgb = np.where(mask[..., None], 255 - case.rgb[::-1, ::-1], case.rgb)
    return replace(case, rgb=rgb, raw=np.where(mask, distance, case.raw), mask=mask)
