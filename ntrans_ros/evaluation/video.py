"""Scores of steadied video, beside single frames from the same weights."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.tables import means
from ntrans_ros.files.folders import FrameFiles
from ntrans_ros.files.images import read_colour
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured, resize_depth
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.video import Video

WARM_UP = 8
"""Frames at the start of a video that are not scored."""
LONGEST = 150
"""Frames of a video that are scored, since all are held in memory."""
_SENSORS = ("stereo", "tof", "structured")
_FIRST_SEED, _RENDERED_SIZE, _RENDERED_FRAMES = 9000, (512, 384), 30
_STILL_LEVELS, _STILL_WINDOW = 4, (9, 9)
_JUMP = 0.02  # in log depth
_HOLE_FRAMES = 6  # that a passing hole covers a pixel for

Scores = dict[str, dict[str, float]]
"""Scores by method and name."""


class Footage(NamedTuple):
    """One frame of a video. Maps have the colour image's size, and depths are metres."""

    rgb: Array
    raw: Array
    stamp: float
    truth: Array | None = None
    moving: Array | None = None
    camera: Camera | None = None
    pose: Array | None = None


def read_video(frames: Sequence[FrameFiles]) -> list[Footage]:
    """The first `LONGEST` frames of a folder.

    Raises:
        NTransError: If a frame cannot be read, lacks a sensor's depth, or has another size than the first.
    """
    video: list[Footage] = []
    for number, frame in enumerate(frames[:LONGEST]):
        rgb, raw, truth = read_colour(frame.rgb), frame.read_raw(), frame.read_truth()
        if raw is None or (video and rgb.shape != video[0].rgb.shape):
            raise NTransError(f"{frame.rgb} needs a sensor's depth, and the size of the video's other frames")
        shape = rgb.shape[0], rgb.shape[1]
        truth = None if truth is None else resize_depth(truth, shape)
        video.append(Footage(rgb, resize_depth(raw, shape), frame.stamp_in_video(number), truth, camera=frame.camera))
    return video


def rendered_video(number: int, *, movers: bool = True) -> list[Footage]:
    """One of the videos that are kept for scoring. They take turns among the typical cameras."""
    from ntrans_ros.scenes.sensors.cameras import typical_device
    from ntrans_ros.scenes.video import random_video  # it needs torch, which real video does not

    sensor = typical_device(_SENSORS[number % len(_SENSORS)])
    frames = random_video(_FIRST_SEED + number, _RENDERED_SIZE, _RENDERED_FRAMES, sensor, movers=movers)
    return [Footage(**frame._asdict()) for frame in frames]


def score_video(completer: Completer, video: Sequence[Footage]) -> Scores:
    """The flicker, and what the truth allows: REL, REL on things that move, and the share of errors within 2 sigma."""
    scores = {}
    for method, results in completed(completer, video).items():
        scored = list(zip(video, results, strict=True))[WARM_UP - 1 :]
        scores[method] = means(_flicker(*pair) | _errors(*pair[1]) for pair in pairwise(scored))
    return scores


def score_passing_holes(completer: Completer, video: Sequence[Footage]) -> Scores:
    """With a quarter of each frame hidden: REL in those holes, and the errors that `score_video` gives.

    A video with no truth is scored against the readings that were hidden, so their noise counts as error.
    """
    holes = [passing_holes(frame.raw.shape, number) for number, frame in enumerate(video)]
    holed = [frame._replace(raw=np.where(hole, 0, frame.raw)) for frame, hole in zip(video, holes, strict=True)]

    def frame_scores(results: list[Completion]) -> Iterator[dict[str, float]]:
        for frame, hole, result in list(zip(video, holes, results, strict=True))[WARM_UP:]:
            truth = frame.raw if frame.truth is None else frame.truth
            yield _errors(frame, result) | _rel("hole_rel", result, truth, hole & is_measured(frame.raw))

    return {method: means(frame_scores(results)) for method, results in completed(completer, holed).items()}


def passing_holes(shape: tuple[int, ...], number: int) -> Array:
    """A frame's mask of three holes, each a third of the height by a quarter of the width, that slide sideways."""
    band = 3 * np.arange(shape[0])[:, None] // shape[0]
    shift = band / 3 + (-1) ** band * number / (4 * _HOLE_FRAMES)
    return np.asarray((np.arange(shape[1]) / shape[1] - shift) % 1 < 1 / 4)


def completed(completer: Completer, video: Sequence[Footage]) -> dict[str, list[Completion]]:
    """Each frame's result alone and steadied and, if there are poses, also steadied without them."""
    singles = [completer.complete(frame.rgb, frame.raw, camera=frame.camera) for frame in video]

    def steadied(*, posed: bool) -> list[Completion]:
        stream = Video(completer)
        return [
            stream.steady(frame.rgb, single, stamp=frame.stamp, pose=frame.pose if posed else None)
            for frame, single in zip(video, singles, strict=True)
        ]

    results = {"single": singles, "steady": steadied(posed=True)}
    if video[0].pose is not None:
        results["steady without poses"] = steadied(posed=False)
    return results


def _flicker(*frames: tuple[Footage, Completion]) -> dict[str, float]:
    """The share of the pixels that look the same in two frames, whose depth jumps."""
    greys = [cv2.blur(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY).astype(float), _STILL_WINDOW) for frame, _ in frames]
    before, after = (result.depth for _, result in frames)
    still = (np.abs(greys[1] - greys[0]) <= _STILL_LEVELS) & is_measured(before) & is_measured(after)
    return {"flicker": float(np.mean(np.abs(np.log(after[still] / before[still])) > _JUMP))} if still.any() else {}


def _errors(frame: Footage, result: Completion) -> dict[str, float]:
    if frame.truth is None or not (known := is_measured(frame.truth)).any():
        return {}
    scores = _rel("rel", result, frame.truth, known)
    if frame.moving is not None:
        scores |= _rel("moving_rel", result, frame.truth, known & frame.moving)
    return scores | {"coverage": float(np.mean((np.abs(result.depth - frame.truth) <= 2 * result.uncertainty)[known]))}


def _rel(name: str, result: Completion, truth: Array, where: Array) -> dict[str, float]:
    """An empty pixel counts with its whole depth."""
    depth = np.where(is_measured(result.depth), result.depth, 0)
    return {name: float(np.mean(np.abs(depth[where] / truth[where] - 1)))} if where.any() else {}
