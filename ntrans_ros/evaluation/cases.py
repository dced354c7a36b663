"""Frames to score: what a method is given, and what it should find."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import FrameFiles, list_data_set
from ntrans_ros.files.ibims import Surveyed, list_ibims
from ntrans_ros.files.images import read_colour, read_depth
from ntrans_ros.geometry.camera import Camera, typical_camera
from ntrans_ros.geometry.depth import is_measured, resize_depth, to_metres
from ntrans_ros.training.corruptions import blob_holes

_SAMPLES = 500  # as in NYUv2's usual protocol


@dataclass(frozen=True)
class Case:
    """Depths are float32 metres, and 0 where there is none."""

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

    def random(self) -> np.random.Generator:
        """The same numbers for this frame in every run."""
        return _random(self.name)


def list_cases(folder: Path) -> list[Callable[[], Case]]:
    """A way to read each frame of a data set in our layout, or in either of iBims-1's."""
    if surveyed := list_ibims(folder):
        return [partial(_from_ibims, name, read) for name, read in surveyed.items()]
    frames = list_data_set(folder)
    lacking = [frame.rgb for frame in frames if not (frame.raw and frame.truth)]
    if len({(not frame.raw, not frame.truth) for frame in frames}) > 1:  # their scores would not be comparable
        raise NTransError(f"{lacking[0]} lacks a partner in raw/ or depth/ that other frames have")
    return [partial(_from_files, frame) for frame in frames]


def _from_files(frame: FrameFiles) -> Case:
    rgb = read_colour(frame.rgb)
    files = frame.raw, frame.truth
    raw, truth = (resize_depth(to_metres(read_depth(file)), rgb.shape[:2]) if file else None for file in files)
    if truth is None:
        assert raw is not None
        # The frame's own holes, turned round, have the shapes that this sensor's holes have.
        raw, truth = np.where((raw == 0)[::-1, ::-1] | _some_blobs(raw, frame.name), np.float32(0), raw), raw
    truth = np.where(is_measured(truth), truth, np.float32(0))
    raw = _sampled(truth, frame.name) if raw is None else raw
    return Case(frame.name, frame.source, rgb, raw, truth, frame.camera or typical_camera(truth.shape))


def _from_ibims(name: str, read: Callable[[], Surveyed]) -> Case:
    frame = read()
    return Case(name, "iBims-1", frame.rgb, _sampled(frame.depth, name), *frame[1:])


def _some_blobs(raw: Array, name: str) -> Array:
    return blob_holes((raw.shape[0], raw.shape[1]), _random(name))


def _sampled(truth: Array, name: str) -> Array:
    chosen, raw = _random(name).permutation(np.flatnonzero(truth))[:_SAMPLES], np.zeros_like(truth)
    raw.flat[chosen] = truth.flat[chosen]
    return raw


def _random(name: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
