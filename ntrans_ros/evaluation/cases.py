"""Frames to score: what a method is given, and what it should find."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import DepthRole, FrameFiles, list_data_set
from ntrans_ros.files.ibims import Surveyed, list_ibims
from ntrans_ros.files.images import read_colour, write_image
from ntrans_ros.files.index import INDEX, Row, write_index
from ntrans_ros.files.saving import new_result
from ntrans_ros.geometry.camera import Camera, typical_camera
from ntrans_ros.geometry.depth import is_measured, resize_depth
from ntrans_ros.training.corruptions import blob_holes

_SAMPLES = 500  # as in NYUv2's usual protocol
_ENLARGEMENT = 4


@dataclass(frozen=True)
class Protocol:
    """How a data set is read and scored. `task` is complete, repair, enlarge, colour or remove."""

    task: str = "complete"
    align: bool = False
    geometry: bool = True
    robustness: bool = False
    depth_scale: float | None = None
    depth_is: DepthRole | None = None


@dataclass(frozen=True)
class Case:
    """Depths are float32 metres, and 0 where there is none. Only a `raw` to be enlarged differs in size."""

    name: str
    source: str
    rgb: Array
    raw: Array
    truth: Array
    camera: Camera
    edges: Array | None = None
    planes: list[Array] | None = None
    """The data set's own true edges and plane masks, if it has them."""
    mask: Array | None = None
    """An object to remove. The truth is what lies behind it."""
    units_per_metre: float | None = None
    """Of the data set's files, if it is stated."""

    def random(self) -> np.random.Generator:
        """The same numbers for this frame in every run."""
        return _random(self.name)

    def readings(self) -> Array:
        """`raw` at the colour's size, without infinities and without the object to remove."""
        raw = resize_depth(self.raw, self.truth.shape)
        return _finite(raw) if self.mask is None else _finite(raw) * ~self.mask


class Cases(NamedTuple):
    """A data set, ready to be read frame by frame."""

    readers: list[Callable[[], Case]]
    has_raw: bool
    has_truth: bool


def list_cases(folder: Path, protocol: Protocol) -> Cases:
    """The frames of a data set in any layout that `list_data_set` reads, or in either of iBims-1's.

    Raises:
        NTransError: The data set does not suit the task, or it is unclear what its depth is.
    """
    if surveyed := list_ibims(folder):
        if protocol.depth_scale or protocol.depth_is:
            raise NTransError(f"{folder} is iBims-1, which takes neither --depth-scale nor --depth-is")
        cases = Cases([partial(_from_ibims, name, read, protocol.task) for name, read in surveyed.items()], False, True)
    else:
        frames = list_data_set(folder, depth_scale=protocol.depth_scale, depth_is=protocol.depth_is)
        lacking = [frame.rgb for frame in frames if not (frame.raw and frame.truth)]
        if len({(not frame.raw, not frame.truth) for frame in frames}) > 1:  # their scores would not be comparable
            raise NTransError(f"{lacking[0]} lacks a partner in raw/ or depth/ that other frames have")
        if frames[0].truth_assumed and protocol.task not in ("colour", "enlarge"):
            raise NTransError(
                f"{folder / 'depth'} may be a camera's depth or the truth: add --depth-is raw or --depth-is truth"
            )
        readers: list[Callable[[], Case]] = [partial(_from_files, frame, protocol.task) for frame in frames]
        cases = Cases(readers, bool(frames[0].raw), bool(frames[0].truth))
    if protocol.task == "repair" and not cases.has_raw:
        raise NTransError(f"--task repair needs a sensor's depth, and {folder} has only the truth")
    return cases


def export_cases(cases: Iterable[Case], folder: Path) -> None:
    """Save inputs and truth as a data set in our layout, so that any method can be given exactly these."""
    with new_result(folder) as unfinished:
        rows = []
        for case in cases:
            write_image(unfinished / "rgb" / f"{case.name}.png", case.rgb)
            write_image(unfinished / "raw" / f"{case.name}.tiff", case.raw)
            write_image(unfinished / "depth" / f"{case.name}.tiff", case.truth)
            rows.append((case.name, Row(case.source, camera=case.camera)))
        write_index(unfinished / INDEX, rows)


def _from_files(frame: FrameFiles, task: str) -> Case:
    rgb = read_colour(frame.rgb)
    shape = rgb.shape[0], rgb.shape[1]
    depths = frame.read_raw(), frame.read_truth()
    try:
        raw, truth = (None if depth is None else resize_depth(depth, shape) for depth in depths)
    except NTransError as error:
        raise NTransError(f"{frame.rgb}: {error}") from error
    if truth is None and task == "repair":
        truth = np.zeros(shape, np.float32)
    elif truth is None:
        assert raw is not None
        # The frame's own holes, turned round, have the shapes that this sensor's holes have.
        hidden = (raw == 0)[::-1, ::-1] | blob_holes(shape, _random(frame.name))
        raw, truth = np.where(hidden, np.float32(0), raw), raw
    truth = _finite(truth)
    raw = _input_from(truth, frame.name, task) if raw is None or task == "enlarge" else raw
    case = Case(frame.name, frame.source, rgb, raw, truth, frame.camera or typical_camera(shape))
    return replace(case, units_per_metre=frame.units_per_metre)


def _from_ibims(name: str, read: Callable[[], Surveyed], task: str) -> Case:
    frame = read()
    return Case(name, "iBims-1", frame.rgb, _input_from(frame.depth, name, task), *frame[1:])


def _input_from(truth: Array, name: str, task: str) -> Array:
    if task == "enlarge":
        return cv2.resize(
            truth, [round(side / _ENLARGEMENT) for side in truth.shape[::-1]], interpolation=cv2.INTER_NEAREST_EXACT
        )
    chosen, raw = _random(name).permutation(np.flatnonzero(truth))[:_SAMPLES], np.zeros_like(truth)
    raw.flat[chosen] = truth.flat[chosen]
    return raw


def _finite(metres: Array) -> Array:
    return np.where(is_measured(metres), metres, np.float32(0))


def _random(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
