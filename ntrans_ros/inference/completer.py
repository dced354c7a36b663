"""Colour and depth in; repaired, dense depth and its uncertainty out."""

import copy
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera, as_camera, typical_camera
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.device import choose_device
from ntrans_ros.inference.engines import Engine
from ntrans_ros.inference.engines.cpu import CpuEngine
from ntrans_ros.inference.graphs import graphs_for
from ntrans_ros.inference.options import DEFAULT_THREADS, Options
from ntrans_ros.inference.preparation import Prepared, prepare
from ntrans_ros.inference.video import Video
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import VIEW
from ntrans_ros.removal.background import restore_background
from ntrans_ros.removal.painting import paint_out

_REMOVED_SIGMA = 1.1  # behind an object no colour guides the network; calibrated on tuning frames
_UNKNOWN_SCALE = 0.4  # of the depth; a picture alone may show a tabletop or a room five times its size


class Completer:
    """Repairs depth with NTrans-Net. One completer can serve several threads."""

    def __init__(
        self,
        device: str = "auto",
        *,
        weights: str | os.PathLike[str] | None = None,
        threads: int = DEFAULT_THREADS,
        noise: tuple[float, float] = Options.noise,
        min_valid_fraction: float = Options.min_valid_fraction,
        keep_measured: bool = Options.keep_measured,
        max_relative_uncertainty: float = Options.max_relative_uncertainty,
    ) -> None:
        """Load the network.

        Args:
            device: auto, cpu, cuda or cuda:N.
            weights: A file from `ntrans train`, or None for the shipped one.
            threads: CPU threads for one frame.
            noise: The sensor's (a, b). A reading at z metres has a sigma of at least a + b·z² metres.
            min_valid_fraction: With a smaller share of pixels measured, the sensor counts as blind.
            keep_measured: Pass readings through exactly, so that only their sigma says which are doubted.
            max_relative_uncertainty: A pixel is trusted if its sigma is a smaller share of its depth.

        Raises:
            NTransError: If an option is out of range, the device cannot be used, or the weights cannot be read.
        """
        if not isinstance(threads, int) or not 1 <= threads <= 256:
            raise NTransError(f"threads must be a whole number from 1 to 256, not {threads}")
        self.options = Options(noise, min_valid_fraction, keep_measured, max_relative_uncertainty)
        self.device, self.device_reason = choose_device(device)
        self.engine = _open_engine(Path(weights or SHIPPED_WEIGHTS), self.device, threads)

    def with_options(self, options: Options) -> "Completer":
        """A completer that shares this one's engine. It costs nothing, and this one stays as it is."""
        other = copy.copy(self)
        other.options = options
        return other

    def describe_device(self) -> str:
        """A line for the user: which device was chosen, and why."""
        return f"running on {self.device}, because {self.device_reason}"

    def complete(
        self,
        rgb: Array,
        depth: Array | None,
        *,
        camera: Camera | Array | tuple[float, ...] | None = None,
        remove: Array | None = None,
    ) -> Completion:
        """Fill one frame's holes, replace its wrong readings and denoise the others.

        Args:
            rgb: HxWx3 uint8.
            depth: uint16 millimetres or float metres, registered to `rgb`. None estimates it from the colour alone.
            camera: The intrinsics, which give the result 3D points.
            remove: A mask of an object. The result is then the depth behind it.

        Raises:
            NTransError: If an array has the wrong type or size, or the depth is evidently in another unit.
        """
        camera = None if camera is None else as_camera(camera)
        if depth is None:
            return self._from_colour(self.prepare(rgb, np.zeros(np.shape(rgb)[:2], np.uint16), remove), camera)
        frame = self.prepare(rgb, depth, remove)
        result = frame.finish(frame.task and self.engine.complete([frame.task])[0], camera)
        return result if frame.hidden is None else _with_background(result, frame.rgb, frame.hidden)

    def complete_batch(self, pairs: Sequence[tuple[Array, Array]]) -> list[Completion]:
        """`complete` for several pairs of colour and depth in one pass, which is faster on a GPU.

        Raises:
            NTransError: As `complete` does, or if the colour images differ in size.
        """
        frames = [self.prepare(rgb, depth) for rgb, depth in pairs]
        if len({frame.raw.shape for frame in frames}) != 1:
            raise NTransError("a batch needs at least one frame, and its colour images must be of one size")
        tasks = {place: frame.task for place, frame in enumerate(frames) if frame.task}
        maps: dict[int, list[Array]] = {}
        for factor in {task.factor for task in tasks.values()}:  # sparse frames are reduced less
            alike = {place: task for place, task in tasks.items() if task.factor == factor}
            maps.update(zip(alike, self.engine.complete(list(alike.values())), strict=True))
        return [frame.finish(maps.get(place), None) for place, frame in enumerate(frames)]

    def stream(self) -> Video:
        """An object for one camera's video, which steadies each frame by those before it."""
        return Video(self)

    def prepare(self, rgb: Array, depth: Array, remove: Array | None = None) -> Prepared:
        """The step before the engine."""
        return prepare(rgb, depth, remove, self.options, self.engine.architecture)

    def _from_colour(self, frame: Prepared, camera: Camera | None) -> Completion:
        maps = self.engine.from_colour(cv2.resize(frame.guide, VIEW, interpolation=cv2.INTER_AREA))
        depth, sigma = (cv2.resize(small, frame.raw.shape[::-1]) for small in maps)
        sigma = np.maximum(sigma, _UNKNOWN_SCALE * depth)
        paint = None if frame.hidden is None else frame.rgb.copy
        return Completion(depth, sigma, np.ones_like(depth), frame.raw, camera, paint, options=self.options)


def _open_engine(weights: Path, device: str, threads: int) -> Engine:
    if device == "cpu":
        return CpuEngine(graphs_for(weights), threads=threads)
    from ntrans_ros.inference.engines.cuda import CudaEngine
    from ntrans_ros.model.weights import load_weights

    return CudaEngine(load_weights(weights)[0].to(device))


def _with_background(result: Completion, smeared: Array, hidden: Array) -> Completion:
    background = None
    if hidden.any() and result.measured.any():
        rays = (result.camera or typical_camera(hidden.shape)).rays(hidden.shape).reshape(3, *hidden.shape)
        background = restore_background(result.depth, result.uncertainty, result.measured, hidden, rays)
        result.uncertainty[hidden] *= _REMOVED_SIGMA
    return replace(result, paint=partial(paint_out, smeared, hidden, background))
