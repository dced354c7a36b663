"""Scoring methods on a data set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation import geometry, metrics
from ntrans_ros.evaluation.cases import Case, list_cases
from ntrans_ros.evaluation.methods import Method
from ntrans_ros.evaluation.pasting import with_pasted_object
from ntrans_ros.evaluation.robustness import CHANGES
from ntrans_ros.geometry.depth import is_measured

_SPARSE = 0.05  # the share of pixels measured below which a frame is scored as NYUv2's protocol does
_OBJECTS = 3  # pasted over each frame, one at a time


@dataclass(frozen=True)
class Protocol:
    """`task` is complete, colour or remove."""

    task: str = "complete"
    align: bool = False
    geometry: bool = True
    robustness: bool = False


class FrameScore(NamedTuple):
    """One method's scores on one frame. A score that the frame cannot give is left out."""

    method: str
    frame: str
    source: str
    scores: dict[str, float]
    by_range: dict[int, dict[str, float]]
    robustness: dict[str, float]
    """By how much each change to the input raises REL."""


class Scored(NamedTuple):
    """A score, with what a picture of it needs."""

    score: FrameScore
    case: Case
    depth: Array


def score_data_set(folder: Path, methods: Mapping[str, Method], protocol: Protocol) -> Iterator[Scored]:
    """Each method on each frame that has something to score."""
    for read in tqdm(list_cases(folder), desc=folder.name, leave=False, disable=None):
        frame = read()
        random = frame.random()
        for case in (
            [with_pasted_object(frame, random) for _ in range(_OBJECTS)] if protocol.task == "remove" else [frame]
        ):
            judge = Judge(case, protocol)
            if judge.filled.any():
                yield from (judge.score(name, method) for name, method in methods.items())


class Judge:
    """Scores on one case. A sparse frame is scored wherever it has a truth; any other only in its holes."""

    def __init__(self, case: Case, protocol: Protocol) -> None:
        self._case, self._protocol, self._known = case, protocol, case.truth > 0
        asked = {"complete": case.raw == 0, "colour": True, "remove": case.mask}[protocol.task]
        self.filled = self._known & asked
        is_sparse = protocol.task == "complete" and np.mean(is_measured(case.raw)) < _SPARSE
        self._scored = self._known if is_sparse else self.filled

    def score(self, name: str, method: Method) -> Scored:
        """All that the protocol asks for."""
        case, (depth, sigma) = self._case, self._answer(method)
        found, true = depth[self._scored], case.truth[self._scored]
        scores = metrics.average_errors(found, true) | metrics.directed_errors(found, true)
        if sigma is not None:
            scores |= metrics.uncertainty_scores(
                np.abs(depth - case.truth)[self.filled].astype(float), sigma[self.filled]
            )
        if self._protocol.geometry:
            scores |= geometry.plane_errors(depth, case.truth, self._planes, case.camera)
            scores |= geometry.boundary_errors(geometry.depth_edges(depth, self._known) & self._region, self._edges)
        changes = CHANGES if self._protocol.robustness else {}
        robustness = {
            label: Judge(change(case), self._protocol).rel(method) - scores["rel"] for label, change in changes.items()
        }
        by_range = metrics.errors_by_range(found, true)
        return Scored(FrameScore(name, case.name, case.source, scores, by_range, robustness), case, depth)

    def rel(self, method: Method) -> float:
        """REL alone."""
        return metrics.average_errors(self._answer(method)[0][self._scored], self._case.truth[self._scored])["rel"]

    def _answer(self, method: Method) -> tuple[Array, Array | None]:
        depth, sigma = method(self._case)
        depth = np.where(is_measured(depth), depth, np.float32(0))
        if not self._protocol.align:
            return depth, sigma
        depth, scale = geometry.align(depth, self._case.truth, self._case.camera)
        return depth, None if sigma is None else sigma * scale

    @cached_property
    def _region(self) -> Array:
        """Where planes and edges are judged."""
        return np.ones_like(self._known) if self._case.mask is None else self._case.mask

    @cached_property
    def _planes(self) -> list[Array]:
        case = self._case
        masks = geometry.true_planes(case.truth, case.camera) if case.planes is None else case.planes
        least = geometry.SMALLEST_PLANE * np.count_nonzero(self._region)
        return [mask & self._region for mask in masks if np.count_nonzero(mask & self._region) >= least]

    @cached_property
    def _edges(self) -> Array:
        case = self._case
        return (geometry.depth_edges(case.truth, self._known) if case.edges is None else case.edges) & self._region
