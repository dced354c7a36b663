"""Loading data sets for training, with whole scenes held back for validation."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from tqdm import trange

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import FrameFiles, list_data_set
from ntrans_ros.files.hdf5 import list_hdf5_frames, read_hdf5_frame
from ntrans_ros.files.images import read_colour, read_depth, read_labels
from ntrans_ros.geometry.depth import check_plausible, is_measured, resize_depth, to_metres
from ntrans_ros.scenes.render import random_scene
from ntrans_ros.training.samples import Scene, SceneSource

_MEMORY_FOR_FRAMES = 4e9  # bytes; further frames are read from disk each time
_GENERATED_SIZE = (512, 384)


class TrainingData(NamedTuple):
    """Hole patterns come from the training frames that have only raw depth."""

    training: list[SceneSource]
    validation: list[SceneSource]
    hole_patterns: list[Array]


class _Frame(NamedTuple):
    scene: str
    load: Callable[[], Scene]
    is_raw: bool


def held_back_scenes(scenes: set[str], share: float) -> set[str]:
    """Chosen by a hash of the name, so that a scene keeps its side when data is added. Never none, never all."""
    if len(scenes) < 2:
        raise NTransError("training needs at least two scenes, so that one can be held back for validation")
    rank = {scene: (zlib.crc32(scene.encode()) % 20 + 0.5) / 20 for scene in scenes}
    ordered = sorted(scenes, key=lambda scene: (rank[scene], scene))
    return {ordered[0], *(scene for scene in ordered[:-1] if rank[scene] < share)}


def load_data(folders: Sequence[Path], validation_share: float) -> TrainingData:
    """A frame with no truth teaches through its raw depth: measured pixels are hidden and then asked for."""
    frames = [frame for folder in folders for frame in _find_frames(folder)]
    held_back = held_back_scenes({frame.scene for frame in frames}, validation_share)
    data, memory = TrainingData([], [], []), 0
    for frame in frames:
        source: SceneSource = frame.load
        if memory < _MEMORY_FOR_FRAMES:
            source = scene = frame.load()
            memory += scene.rgb.nbytes + scene.depth.nbytes
            if frame.is_raw and frame.scene not in held_back:
                data.hole_patterns.append((scene.depth == 0).view(np.uint8))
        (data.validation if frame.scene in held_back else data.training).append(source)
    return data


def generate_scenes(count: int, first_seed: int, device: torch.device) -> list[Scene]:
    """Rendered rooms, with their instances as labels."""
    renderings = (
        random_scene(first_seed + index, _GENERATED_SIZE, device)
        for index in trange(count, desc="rendering", leave=False, disable=None)
    )
    return [Scene(*(image.cpu().numpy() for image in (r.rgb, r.depth, r.instances.byte()))) for r in renderings]


def _find_frames(folder: Path) -> list[_Frame]:
    """The frames of a data set, of each data set directly inside the folder, or of its scenes of HDF5 files."""
    if files := list_hdf5_frames(folder):
        return [_Frame(path.parent.name, partial(_load_hdf5, path), is_raw=False) for path in files]
    inside = [] if (folder / "rgb").is_dir() else sorted(rgb.parent for rgb in folder.glob("*/rgb"))
    frames = [frame for data_set in inside or [folder] for frame in list_data_set(data_set)]
    return [_Frame(frame.scene, partial(_load_files, frame), frame.truth is None) for frame in frames]


def _load_hdf5(path: Path) -> Scene:
    return _as_scene(path, *read_hdf5_frame(path), None)


def _load_files(frame: FrameFiles) -> Scene:
    depth_file = frame.truth or frame.raw
    assert depth_file is not None
    labels = read_labels(frame.labels) if frame.labels else None
    return _as_scene(depth_file, read_colour(frame.rgb), read_depth(depth_file), labels)


def _as_scene(path: Path, rgb: Array, depth: Array, labels: Array | None) -> Scene:
    try:
        metres = resize_depth(to_metres(depth), (rgb.shape[0], rgb.shape[1]))
        check_plausible(metres, "save it as integer millimetres or float metres")
    except NTransError as error:
        raise NTransError(f"{path}: {error}") from error
    if labels is not None:
        labels = cv2.resize(labels, metres.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return Scene(rgb, np.where(is_measured(metres), metres, np.float32(0)), labels)
