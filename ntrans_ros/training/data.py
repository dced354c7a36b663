"""Loading data sets for training, with whole scenes held back for validation."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import FrameFiles, list_data_set
from ntrans_ros.files.images import read_colour, read_depth, read_labels
from ntrans_ros.pipeline.depth import is_measured, resize_depth, to_metres
from ntrans_ros.training.samples import Scene


class TrainingData(NamedTuple):
    """Frames in memory. Hole patterns come from the training frames that have raw depth."""

    training: list[Scene]
    validation: list[Scene]
    hole_patterns: list[Array]


def find_frames(folders: Sequence[Path]) -> list[FrameFiles]:
    """The frames of each data set, or of each data set directly inside a folder."""
    frames = []
    for folder in folders:
        inside = [] if (folder / "rgb").is_dir() else sorted(rgb.parent for rgb in folder.glob("*/rgb"))
        for data_set in inside or [folder]:
            frames += list_data_set(data_set)
    return frames


def held_back_scenes(scenes: set[str], share: float) -> set[str]:
    """Chosen by a hash of the name, so that a scene keeps its side when data is added. Never none, never all."""
    if len(scenes) < 2:
        raise NTransError("training needs at least two scenes, so that one can be held back for validation")
    rank = {scene: (zlib.crc32(scene.encode()) % 20 + 0.5) / 20 for scene in scenes}
    ordered = sorted(scenes, key=lambda scene: (rank[scene], scene))
    return {ordered[0], *(scene for scene in ordered[:-1] if rank[scene] < share)}


def load_data(folders: Sequence[Path], validation_share: float) -> TrainingData:
    """A frame with no truth teaches through its raw depth: measured pixels are hidden and then asked for."""
    frames = find_frames(folders)
    held_back = held_back_scenes({frame.scene for frame in frames}, validation_share)
    data = TrainingData([], [], [])
    for frame in frames:
        scene = _load_scene(frame)
        if frame.scene in held_back:
            data.validation.append(scene)
            continue
        data.training.append(scene)
        if frame.truth is None:
            data.hole_patterns.append((scene.depth == 0).view(np.uint8))
    return data


def _load_scene(frame: FrameFiles) -> Scene:
    rgb = read_colour(frame.rgb)
    depth_file = frame.truth or frame.raw
    assert depth_file is not None
    depth = resize_depth(to_metres(read_depth(depth_file)), (rgb.shape[0], rgb.shape[1]))
    labels = None
    if frame.labels:
        labels = cv2.resize(read_labels(frame.labels), depth.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Scene(rgb, np.where(is_measured(depth), depth, np.float32(0)), labels)
