"""Loading data sets for training, with whole scenes held back for validation."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import Dataset
from tqdm import tqdm

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import FrameFiles, is_data_set, list_data_set
from ntrans_ros.files.hdf5 import list_hdf5_frames, read_hdf5_frame
from ntrans_ros.files.images import read_colour, read_labels
from ntrans_ros.files.units import checked_metres
from ntrans_ros.geometry.depth import is_measured, resize_depth
from ntrans_ros.scenes.render import random_scene
from ntrans_ros.training.scene import Scene, SceneSource
from ntrans_ros.training.stereo_pairs import SIDES, list_stereo_pairs, read_stereo_pair
from ntrans_ros.training.workers import made_by_workers

_MEMORY_FOR_FRAMES = 4e9  # bytes; further frames are read from disk each time
_GENERATED_SIZE = (640, 480)


class TrainingData(NamedTuple):
    """The frames of each data set. Hole patterns come from the training frames that have only raw depth."""

    training: list[list[SceneSource]]
    validation: list[list[SceneSource]]
    hole_patterns: list[Array]

    def scenes(self) -> list[SceneSource]:
        """All the training frames."""
        return [scene for scenes in self.training for scene in scenes]


class _Frame(NamedTuple):
    scene: str
    load: Callable[[], Scene]


def held_back_scenes(scenes: set[str], share: float) -> set[str]:
    """Chosen by a hash of the name, so that a scene keeps its side when data is added. Never none, never all."""
    if len(scenes) < 2:
        raise NTransError("training needs at least two scenes, so that one can be held back for validation")
    rank = {scene: (zlib.crc32(scene.encode()) % 20 + 0.5) / 20 for scene in scenes}
    ordered = sorted(scenes, key=lambda scene: (rank[scene], scene))
    return {ordered[0], *(scene for scene in ordered[:-1] if rank[scene] < share)}


def load_data(folders: Sequence[Path], validation_share: float, depth_scale: float | None = None) -> TrainingData:
    """A frame with no truth teaches through its raw depth: measured pixels are hidden and then asked for."""
    data_sets = [frames for folder in folders for frames in _find_data_sets(folder, depth_scale)]
    held_back = held_back_scenes({frame.scene for frames in data_sets for frame in frames}, validation_share)
    data, memory = TrainingData([[] for _ in data_sets], [[] for _ in data_sets], []), 0
    for place, frames in enumerate(data_sets):
        for frame in frames:
            source: SceneSource = frame.load
            if memory < _MEMORY_FOR_FRAMES:
                source = scene = frame.load()
                memory += scene.rgb.nbytes + scene.depth.nbytes
                if not scene.is_true and frame.scene not in held_back:
                    data.hole_patterns.append((scene.depth == 0).view(np.uint8))
            (data.validation if frame.scene in held_back else data.training)[place].append(source)
    return data


def generate_scenes(count: int, first_seed: int, real: Sequence[SceneSource], workers: int) -> list[SceneSource]:
    """Rendered rooms, with pieces of the real frames as textures, and their instances as labels."""
    rooms, seeds = (
        _Rooms([scene.rgb for scene in real if isinstance(scene, Scene)]),
        range(first_seed, first_seed + count),
    )
    loader = made_by_workers(rooms, 1, min(workers, count), sampler=seeds, collate_fn=itemgetter(0))
    return list(tqdm(loader, desc="rendering", leave=False, disable=None))


class _Rooms(Dataset[Scene]):
    def __init__(self, photos: Sequence[Array]) -> None:
        self._photos = photos

    def __getitem__(self, seed: int) -> Scene:
        rendering = random_scene(seed, _GENERATED_SIZE, torch.device("cpu"), self._photos)
        shot = rendering.shot()
        if seed % 2:  # cameras blur the hues, and many compress
            compressed = cv2.imencode(".jpg", shot.rgb, [cv2.IMWRITE_JPEG_QUALITY, 70 + seed % 27])[1]
            shot = shot._replace(rgb=np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR)))
        return Scene(shot.rgb, shot.depth, rendering.instances.byte().numpy(), shot=shot)


def _find_data_sets(folder: Path, depth_scale: float | None) -> list[list[_Frame]]:
    """The folder itself, or each data set directly inside it."""
    if files := list_hdf5_frames(folder):
        return [[_Frame(path.parent.name, partial(_load_hdf5, path, depth_scale)) for path in files]]
    if pairs := list_stereo_pairs(folder):
        return [[_Frame(path.name, partial(read_stereo_pair, path, side)) for path in pairs for side in SIDES]]
    inside = [] if is_data_set(folder) else sorted(filter(is_data_set, folder.glob("*")))
    return [
        [_Frame(frame.scene, partial(_load_files, frame)) for frame in list_data_set(data_set, depth_scale=depth_scale)]
        for data_set in inside or [folder]
    ]


def _load_hdf5(path: Path, depth_scale: float | None) -> Scene:
    rgb, depth = read_hdf5_frame(path)
    return Scene(rgb, _fitted(path, checked_metres(path, depth, depth_scale), rgb))


def _load_files(frame: FrameFiles) -> Scene:
    rgb, read = read_colour(frame.rgb), (frame.read_truth(), frame.read_raw())
    depths = [_fitted(frame.rgb, metres, rgb) for metres in read if metres is not None]
    labels = (
        cv2.resize(read_labels(frame.labels), rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        if frame.labels
        else None
    )
    return Scene(rgb, depths[0], labels, raw=depths[1] if len(depths) > 1 else None, is_true=frame.truth is not None)


def _fitted(path: Path, metres: Array, rgb: Array) -> Array:
    """At the colour's size, and without infinities."""
    try:
        metres = resize_depth(metres, rgb.shape[:2])
    except NTransError as error:
        raise NTransError(f"{path}: {error}") from error
    return np.where(is_measured(metres), metres, np.float32(0))
