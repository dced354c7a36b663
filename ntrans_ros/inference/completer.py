"""Colour and depth in; dense depth and its uncertainty out."""

import copy
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera, as_camera, typical_camera
from ntrans_ros.geometry.depth import is_measured, resize_depth, to_metres
from ntrans_ros.geometry.limits import MIN_MEASURED_PIXELS, check_size
from ntrans_ros.inference.colour_only import depth_from_colour
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.device import choose_device
from ntrans_ros.inference.engines import Engine
from ntrans_ros.inference.engines.cpu import CpuEngine
from ntrans_ros.inference.engines.cuda import checked_cuda_engine
from ntrans_ros.inference.options import DEFAULT_THREADS, Options
from ntrans_ros.model.export import to_onnx
from ntrans_ros.model.frame import FrameModel
from ntrans_ros.model.weights import SHIPPED_WEIGHTS, load_weights
from ntrans_ros.removal.background import restore_background
from ntrans_ros.removal.hiding import hide_object
from ntrans_ros.removal.painting import paint_out

_REMOVED_SIGMA = 1.4  # behind an object no colour guides the network; calibrated on tuning frames


class Completer:
    """Completes depth with NTrans-Net. The first frame of each size takes about a second more."""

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
        """`noise` is the sensor's (a, b): a + b·z² metres at z metres. Below `min_valid_fraction`, it is blind."""
        if not isinstance(threads, int) or not 1 <= threads <= 256:
            raise NTransError(f"threads must be a whole number from 1 to 256, not {threads}")
        self.options = Options(noise, min_valid_fraction, keep_measured, max_relative_uncertainty)
        chosen, self.device_reason = choose_device(device)
        self.device = str(chosen)
        self.model = FrameModel(load_weights(Path(weights or SHIPPED_WEIGHTS))[0], noise).to(chosen)
        self._building = threading.Lock()
        self._engines = lru_cache(maxsize=4)(partial(_build_engine, self.model, threads))

    def with_options(self, options: Options) -> "Completer":
        """A completer that shares this one's network and engines. It costs nothing, and this one stays as it is."""
        other = copy.copy(self)
        other.options = options
        return other

    def describe_device(self) -> str:
        """A line for the user: which device was chosen, and why."""
        return f"running on {self.device}, because {self.device_reason}"

    def engine(self, shape: tuple[int, ...]) -> Engine:
        """The fast path for frames of this height and width, or for batches of this shape."""
        with self._building:
            return self._engines(shape)

    def complete(
        self,
        rgb: Array,
        depth: Array | None,
        *,
        camera: Camera | Array | tuple[float, ...] | None = None,
        remove: Array | None = None,
    ) -> Completion:
        """Fill the holes in `depth` (uint16 millimetres or float metres), guided by `rgb` (HxWx3 uint8).

        `camera` gives the result 3D points. Under the mask `remove`, the result is the depth behind the object.
        With None for `depth`, all of it is estimated from the colour.
        """
        camera = None if camera is None else as_camera(camera)
        if depth is None:
            return self._from_colour(np.asarray(rgb), camera, remove)
        frame = self._prepare(rgb, depth, remove)
        result = frame.finish(
            self.engine(frame.metres.shape)(frame.rgb, frame.metres) if frame.usable else None, camera
        )
        return result if frame.hidden is None else _with_background(result, frame.rgb, frame.hidden)

    def complete_batch(self, pairs: Sequence[tuple[Array, Array]]) -> list[Completion]:
        """`complete` for several pairs of one size in one pass, which is faster on a GPU."""
        frames = [self._prepare(rgb, depth, None) for rgb, depth in pairs]
        if len({frame.metres.shape for frame in frames}) != 1:
            raise NTransError("a batch needs at least one frame, and its colour images must be of one size")
        metres = np.stack([frame.metres for frame in frames])
        maps = self.engine(metres.shape)(np.stack([frame.rgb for frame in frames]), metres)
        return [frame.finish([batch[place] for batch in maps], None) for place, frame in enumerate(frames)]

    def _prepare(self, rgb: Array, depth: Array, remove: Array | None) -> "_Prepared":
        rgb, depth = np.asarray(rgb), np.asarray(depth)
        shape = _checked_shape(rgb, depth)
        metres = resize_depth(to_metres(depth), shape)
        hidden = None
        if remove is not None:
            rgb, metres, hidden = hide_object(np.ascontiguousarray(rgb), metres, np.asarray(remove))
        # An enlarged depth image holds no more readings than it did before.
        pixels = min(depth.size, metres.size)
        answers, readings = (np.count_nonzero(mask) * pixels / metres.size for mask in (metres, is_measured(metres)))
        blind = bool(answers < max(MIN_MEASURED_PIXELS, self.options.min_valid_fraction * pixels))
        out_of_range = np.flatnonzero(np.isinf(metres) if depth.dtype.kind == "f" else False)
        finite = np.where(np.isinf(metres), np.float32(0), metres) if len(out_of_range) else metres
        usable = not blind and bool(readings >= MIN_MEASURED_PIXELS)
        return _Prepared(np.ascontiguousarray(rgb), metres, finite, blind, usable, out_of_range, hidden, self.options)

    def _from_colour(self, rgb: Array, camera: Camera | None, remove: Array | None) -> Completion:
        frame = self._prepare(rgb, np.zeros(rgb.shape[:2], np.uint16), remove)
        depth, sigma = depth_from_colour(self.model.network, frame.rgb)
        paint = None if frame.hidden is None else frame.rgb.copy
        return Completion(depth, sigma, np.ones_like(depth), frame.raw, camera, paint, options=self.options)


class _Prepared(NamedTuple):
    """A frame as an engine takes it."""

    rgb: Array
    raw: Array
    metres: Array
    """`raw` without REP 117's infinities."""
    blind: bool
    usable: bool
    out_of_range: Array
    hidden: Array | None
    """The removed pixels."""
    options: Options

    def finish(self, maps: list[Array] | None, camera: Camera | None) -> Completion:
        if not self.usable or maps is None:
            maps = [np.full(self.metres.shape, value, np.float32) for value in (math.nan, math.inf, 1)]
        completed, uncertainty, indeterminacy = maps
        completed.flat[self.out_of_range] = self.raw.flat[self.out_of_range]
        uncertainty.flat[self.out_of_range] = math.inf
        return Completion(completed, uncertainty, indeterminacy, self.raw, camera, None, self.blind, self.options)


def _with_background(result: Completion, smeared: Array, hidden: Array) -> Completion:
    background = None
    if hidden.any() and result.measured.any():
        rays = (result.camera or typical_camera(hidden.shape)).rays(hidden.shape).reshape(3, *hidden.shape)
        background = restore_background(result.depth, result.uncertainty, result.measured, hidden, rays)
        result.uncertainty[hidden] *= _REMOVED_SIGMA
    return replace(result, paint=partial(paint_out, smeared, hidden, background))


def _build_engine(model: FrameModel, threads: int, shape: tuple[int, ...]) -> Engine:
    if next(model.parameters()).is_cuda:
        return checked_cuda_engine(model, shape)
    return CpuEngine(to_onnx(model, *shape[-2:], *shape[:-2]), threads=threads)


def _checked_shape(rgb: Array, depth: Array) -> tuple[int, int]:
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise NTransError(f"rgb must be HxWx3 uint8, not {rgb.dtype} of shape {rgb.shape}")
    if depth.ndim != 2:
        raise NTransError(f"depth must be HxW, not of shape {depth.shape}")
    check_size("the colour image", *rgb.shape[:2])
    check_size("the depth image", *depth.shape, smallest=(1, 1))
    return rgb.shape[0], rgb.shape[1]
