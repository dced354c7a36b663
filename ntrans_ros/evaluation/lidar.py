"""Scoring on a lidar's scans: real ones with rings hidden, and rendered ones against the whole truth."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import griddata
from scipy.spatial import QhullError

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.accuracy import Judge, Scored
from ntrans_ros.evaluation.baselines import nearest_pixel
from ntrans_ros.evaluation.cases import Case, Protocol
from ntrans_ros.evaluation.methods import Answer, model_method
from ntrans_ros.files.images import read_colour
from ntrans_ros.files.scan_sets import POSE, SCANS, list_scans
from ntrans_ros.files.scans import read_points, read_pose
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.projection import z_buffer
from ntrans_ros.geometry.scans import LIDAR_NOISE, points_in_view, project_scan
from ntrans_ros.inference.completer import Completer

_KEPT_RING = 4  # one of every so many
_RINGS = (8, 256)
_PROTOCOL = Protocol(geometry=False)


class Trial(NamedTuple):
    """One input, with the truths that it is judged against."""

    cases: list[Case]
    """Their `raw` is our projection, without the points that the camera cannot see."""
    every_point: Array
    """The plain projection."""


def hidden_rings(folder: Path) -> Iterator[Trial]:
    """A data set's scans with one ring of four kept. The truth is every other return, also those behind something.

    Raises:
        NTransError: If the folder is no such data set, or its scans are not stored ring by ring.
    """
    frames, _ = list_scans(folder / "rgb", folder / SCANS)
    pose = read_pose(folder / POSE)
    for frame in frames:
        if not (frame.raw and frame.camera):
            raise NTransError(f"{frame.rgb} needs a scan in {SCANS}/ and intrinsics in frames.csv")
        rgb, points = read_colour(frame.rgb), read_points(frame.raw)
        points = points[:, np.isfinite(points).all(axis=0) & points.any(axis=0)]
        rings, shape = ring_numbers(points), rgb.shape[:2]
        if not _RINGS[0] <= rings.max(initial=0) + 1 <= _RINGS[1]:
            raise NTransError(f"{frame.raw} is not stored ring by ring as KITTI's scans are, so none can be hidden")
        kept, hidden = points[:, rings % _KEPT_RING == 0], points[:, rings % _KEPT_RING != 0]
        raw, truth = project_scan(kept, frame.camera, shape, pose), _plain(hidden, frame.camera, shape, pose)
        case = Case(frame.name, frame.source, rgb, raw, truth, frame.camera)
        yield Trial([case], _plain(kept, frame.camera, shape, pose))


def ring_numbers(points: Array) -> Array:
    """For 3xN points that are stored ring by ring, each of which starts straight ahead and turns left."""
    azimuth = np.arctan2(points[1], points[0]) % (2 * np.pi)
    return np.cumsum(np.diff(azimuth, prepend=azimuth[:1]) < -np.pi)


def rendered_rooms(count: int, size: tuple[int, int] = (640, 480)) -> Iterator[Trial]:
    """Each scanner in each room, judged within the scanner's vertical field and over the whole picture."""
    from ntrans_ros.evaluation.scanned_rooms import SCANNERS, Room  # needs torch

    for number in range(count):
        room = Room(number, size)
        for name, scanner in SCANNERS.items():
            scan = room.scan(scanner), room.camera, room.truth.shape, room.pose
            raw = project_scan(*scan)
            truths = {"in its field": room.truth * room.in_field(scanner), "whole picture": room.truth}
            cases = [
                Case(f"room {number}", f"{name}, {part}", room.rgb, raw, truth, room.camera)
                for part, truth in truths.items()
            ]
            yield Trial(cases, _plain(*scan))


def score_trial(trial: Trial, completer: Completer, *, baselines: bool) -> Iterator[Scored]:
    """The baselines are given the plain projection, as they would be without ntrans, and then ours."""
    first = trial.cases[0]
    completer = completer.with_options(replace(completer.options, noise=(LIDAR_NOISE, 0.0)))
    answers = {"ntrans": model_method(completer)(first)}
    for suffix, raw in (("", trial.every_point), (" of visible points", first.raw)) if baselines else ():
        answers[f"linear interpolation{suffix}"] = Answer(linear_interpolation(raw))
        answers[f"nearest pixel{suffix}"] = Answer(nearest_pixel(raw))
    for case in trial.cases:
        judge = Judge(case, _PROTOCOL)
        for name, answer in answers.items() if judge.has_something_to_score else ():
            yield judge.score(name, lambda _, answer=answer: answer)  # type: ignore[misc]


def linear_interpolation(metres: Array) -> Array:
    """Linear within the readings' Delaunay triangles, and the nearest reading outside them."""
    nearest, known = nearest_pixel(metres), metres > 0
    try:
        linear = griddata(np.argwhere(known), metres[known], tuple(np.indices(metres.shape)))
    except (QhullError, ValueError):  # the readings span no triangle
        return nearest
    return np.where(np.isnan(linear), nearest, linear).astype(np.float32)


def _plain(points: Array, camera: Camera, shape: tuple[int, ...], pose: Pose) -> Array:
    return z_buffer(*points_in_view(points, camera, shape, pose), shape)
