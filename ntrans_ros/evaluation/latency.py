"""Timing the completer, stage by stage, beside the baselines."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation.baselines import inpaint
from ntrans_ros.evaluation.scan_timing import scan_stage
from ntrans_ros.geometry.camera import typical_camera
from ntrans_ros.geometry.depth import to_metres
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.geometry.registration import register
from ntrans_ros.inference.completer import Completer
from ntrans_ros.products.costmap.mapper import Mapper
from ntrans_ros.products.costmap.survey import Survey
from ntrans_ros.products.navigation import Navigation
from ntrans_ros.stream.settings import Settings

Frame = tuple[Array, Array]
_SLOW_STAGE_SECONDS = 4.0
_MOUNT = Pose.parse("0 0 1 -0.56 0.56 -0.43 0.43")  # 1 m high, and 15° down


class Latency(NamedTuple):
    """Milliseconds."""

    median: float
    p99: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Latency":
        """From single timings."""
        return cls(*(1000 * np.percentile(seconds, [50, 99])).tolist())


def time_stages(completer: Completer, frames: Sequence[Frame], count: int) -> Iterator[tuple[str, Latency]]:
    """Frames are of one size, with depth in uint16 millimetres."""
    shape = frames[0][0].shape[:2]
    in_metres = [(rgb, to_metres(depth)) for rgb, depth in frames]
    tasks = list(filter(None, [completer.prepare(*frames[0]).task]))
    mask = np.zeros(shape, bool)
    mask[shape[0] // 3 : shape[0] // 3 * 2, shape[1] // 3 : shape[1] // 2] = True
    camera = typical_camera(shape)
    completion = completer.complete(*frames[0], camera=camera)
    thresholds = Settings().thresholds()
    beside = Pose.parse("0.02 0 0 0 0 0 1")
    mapper, video, stamps = Mapper(), completer.stream(), itertools.count(step=1 / 30)

    def map_frame(*_: Array) -> Survey:
        return mapper.update(completion, camera, thresholds, seconds=next(stamps), mount=_MOUNT, odometry=IDENTITY)

    survey = map_frame()
    stages: list[tuple[str, Callable[[Array, Array], object], Sequence[Frame]]] = [
        ("complete", completer.complete, frames),
        ("  preparation", completer.prepare, frames),
        ("  model", lambda *_: completer.engine.complete(tasks), frames),
        ("complete in a stream", lambda rgb, depth: video.complete(rgb, depth, stamp=next(stamps)), frames),
        ("steady, still camera", _steadying(completer, frames[0], 0), frames),
        ("steady, moving camera", _steadying(completer, frames[0], shape[1] // 100), frames),
        ("complete with remove", lambda rgb, depth: completer.complete(rgb, depth, remove=mask), frames),
        ("  and its image", lambda rgb, depth: completer.complete(rgb, depth, remove=mask).image, frames),
        ("colour alone", lambda rgb, _: completer.complete(rgb, None), frames),
        ("points", lambda *_: completion.points(), frames),
        ("costmap", map_frame, frames),
        ("obstacles", lambda *_: Navigation(completion, camera, thresholds, survey, completion.raw).marks, frames),
        ("free space", lambda *_: Navigation(completion, camera, thresholds, survey).free_space(), frames),
        ("registration", lambda _, metres: register(metres, camera, camera, beside, shape), in_metres),
        ("cloud of 131,072 points", scan_stage(camera, shape, moving=False), frames),
        ("  each at its own time", scan_stage(camera, shape, moving=True), frames),
        ("cv2.inpaint", lambda _, metres: inpaint(metres), in_metres),
    ]
    with suppress(ImportError):
        from ntrans_ros.evaluation.realsense import RealSenseFilters

        filters = RealSenseFilters(shape)
        stages.append(("RealSense SDK's filters", lambda _, depth: filters(depth), frames))
    for name, stage, inputs in stages:
        yield name, _time(stage, inputs, count)


def _steadying(completer: Completer, frame: Frame, shift: int) -> Callable[[Array, Array], object]:
    """What a stream adds to `complete`, for a camera with no pose that pans to and fro by so many pixels."""
    pairs = [frame, tuple(np.roll(image, shift, axis=1) for image in frame)]
    views = itertools.cycle([(rgb, completer.complete(rgb, depth)) for rgb, depth in pairs])
    video, stamps = completer.stream(), itertools.count(0, 1 / 30)
    return lambda *_: video.steady(*next(views), stamp=next(stamps))


def _time(stage: Callable[[Array, Array], object], frames: Sequence[Frame], count: int) -> Latency:
    stage(*frames[0])
    seconds: list[float] = []
    # A slow stage stops early, but always after a whole round of the frames.
    while len(seconds) < count and sum(seconds) < _SLOW_STAGE_SECONDS:
        for frame in frames:
            started = time.perf_counter()
            stage(*frame)
            seconds.append(time.perf_counter() - started)
    return Latency.of(seconds)
