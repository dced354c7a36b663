"""From a weights file to a folder of graphs. `make graphs` runs this module for the shipped weights."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from ntrans_ros.inference.building.optimise import optimise
from ntrans_ros.inference.building.sizes import separate_sizes
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.engines.check import check_frame
from ntrans_ros.inference.engines.cpu import frame_inputs
from ntrans_ros.inference.graphs import ABOUT, COLOUR, FRAME, SHIPPED_GRAPHS, SIZES, fingerprint
from ntrans_ros.inference.options import Options
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import VIEW
from ntrans_ros.model.export import colour_graph, frame_graph
from ntrans_ros.model.weights import load_weights
from ntrans_ros.scenes.render import random_scene
from ntrans_ros.scenes.sensors.cameras import KINDS, random_camera

_CALIBRATION_FRAMES = 16
_CALIBRATION_SIZE = (384, 288)
_PROBES = (((101, 167), 1), ((331, 211), 3), ((233, 541), 5), ((96, 160), 2))
"""Shapes and factors: with and without padding, and with odd numbers of the coarsest cells."""


def build_graphs(weights: Path, folder: Path, *, int8: bool = True) -> None:
    """Make the folder whole or not at all. Weights without the repair stay in float32, as they were released."""
    network = load_weights(weights)[0]
    seeds = range(_CALIBRATION_FRAMES if int8 and network.architecture.repair else 0)
    scenes = [_calibration_task(seed) for seed in seeds]
    probes = [frame_inputs(Task(*check_frame(shape), Options.noise, factor)) for shape, factor in _PROBES]
    frame = optimise(frame_graph(network), probes, [frame_inputs(task) for task in scenes])
    # Depth from colour alone rests wholly on the encoder's last features, and errs 8% more in int8.
    colour = optimise(colour_graph(network), [{"rgb": check_frame(VIEW[::-1])[0][None]}])
    sizes, frame = separate_sizes(frame, probes)
    graphs = {FRAME: frame.serialised(), SIZES: sizes.serialised(), COLOUR: colour.serialised()}
    about = {"fingerprint": fingerprint(weights), "architecture": asdict(network.architecture)}
    with TemporaryDirectory(dir=folder.parent) as scratch:
        unfinished = Path(scratch, folder.name)
        unfinished.mkdir()
        for name, content in (graphs | {ABOUT: json.dumps(about, indent=1).encode() + b"\n"}).items():
            (unfinished / name).write_bytes(content)
        unfinished.rename(folder)


def _calibration_task(seed: int) -> Task:
    """A rendered scene through a simulated sensor, to show how large the network's activations get."""
    shot = random_scene(seed, _CALIBRATION_SIZE, torch.device("cpu")).shot()
    raw = random_camera(shot, np.random.default_rng(seed), KINDS[seed % len(KINDS)])
    return Task(shot.rgb, raw.astype(np.float32), Options.noise, 2)


if __name__ == "__main__":
    shutil.rmtree(SHIPPED_GRAPHS, ignore_errors=True)
    build_graphs(SHIPPED_WEIGHTS, SHIPPED_GRAPHS)
