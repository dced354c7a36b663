"""Scoring methods on a data set."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation import geometry, metrics, surfaces
from ntrans_ros.evaluation.cases import Case, Protocol, list_cases
from ntrans_ros.evaluation.methods import Answer, Method
from ntrans_ros.evaluation.pasting import with_pasted_object
from ntrans_ros.evaluation.robustness import CHANGES
from ntrans_ros.geometry.depth import in_mid_air, is_measured

_SPARSE = 0.05  # the share of pixels measured below which a frame is scored as NYUv2's protocol does
_OBJECTS = 3  # pasted over each frame, one at a time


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
    for read in tqdm(list_cases(folder, protocol).readers, desc=folder.name, leave=False, disable=None):
        frame = read()
        random = frame.random()
        for case in (
            [with_pasted_object(frame, random) for _ in range(_OBJECTS)] if protocol.task == "remove" else [frame]
        ):
            judge = Judge(case, protocol)
            if judge.has_something_to_score:
                yield from (judge.score(name, method) for name, method in methods.items())


class Judge:
    """Scores on one case. Completion is scored only in the holes, unless the frame is sparse."""

    def __init__(self, case: Case, protocol: Protocol) -> None:
        self._case, self._protocol, self._known = case, protocol, case.truth > 0
        self._readings = case.readings()
        hidden = {"complete": case.raw == 0, "remove": case.mask}.get(protocol.task)
        self._asked = self._known if hidden is None else self._known & hidden
        is_sparse = protocol.task == "complete" and np.mean(is_measured(case.raw)) < _SPARSE
        self._scored = self._known if is_sparse else self._asked
        self.has_something_to_score = protocol.task == "repair" or bool(self._asked.any())

    def score(self, name: str, method: Method) -> Scored:
        """All that the protocol asks for and the frame can give."""
        case, answer, task = self._case, self._answer(method), self._protocol.task
        scores, by_range, robustness = {}, {}, {}
        if self._scored.any():
            scores = self._against_truth(answer)
            by_range = metrics.errors_by_range(answer.depth[self._scored], case.truth[self._scored])
            for label, change in CHANGES.items() if self._protocol.robustness else ():
                robustness[label] = Judge(change(case), self._protocol).rel(method) - scores["rel"]
        if task in ("complete", "repair"):
            scores |= metrics.sound_reading_errors(answer.depth, self._readings, case.truth)
        if task in ("repair", "enlarge"):
            scores["mid_air"] = float(in_mid_air(answer.depth).mean())
        if task == "repair" and answer.trusted is not None:
            scores |= metrics.trusted_scores(answer.depth * answer.trusted, self._readings, case.truth)
        if task == "repair" and self._protocol.geometry:
            scores |= surfaces.normal_errors(answer.depth, self._large_planes, case.camera)
        return Scored(FrameScore(name, case.name, case.source, scores, by_range, robustness), case, answer.depth)

    def rel(self, method: Method) -> float:
        """REL alone."""
        return metrics.average_errors(self._answer(method).depth[self._scored], self._case.truth[self._scored])["rel"]

    def _against_truth(self, answer: Answer) -> dict[str, float]:
        (depth, sigma, _), truth = answer, self._case.truth
        found, true = depth[self._scored], truth[self._scored]
        scores = metrics.average_errors(found, true) | metrics.directed_errors(found, true)
        if sigma is not None:
            error, sigma = np.abs(depth - truth)[self._asked].astype(float), sigma[self._asked]
            scores |= metrics.uncertainty_scores(error, sigma)
            scores["surely_wrong"] = metrics.surely_wrong(error, sigma, truth[self._asked])
        if self._protocol.geometry:
            scores |= geometry.plane_errors(depth, truth, self._planes, self._case.camera)
            scores |= geometry.boundary_errors(geometry.depth_edges(depth, self._known) & self._region, self._edges)
        return scores

    def _answer(self, method: Method) -> Answer:
        depth, sigma, trusted = Answer(*method(self._case))
        depth = np.where(is_measured(depth), depth, np.float32(0))
        if self._protocol.align:
            depth, scale = geometry.align(depth, self._case.truth, self._case.camera)
            sigma = None if sigma is None else sigma * scale
        return Answer(depth, sigma, trusted)

    @cached_property
    def _large_planes(self) -> list[tuple[Array, Array]]:
        return surfaces.large_planes(self._case.truth if self._known.any() else self._readings, self._case.camera)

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
