"""From a weights file to a folder of graphs. `make graphs` runs this module for the shipped weights."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch

from ntrans_ros.inference.building.int8 import quantise
from ntrans_ros.inference.engines import Task
from ntrans_ros.inference.engines.cpu import frame_inputs
from ntrans_ros.inference.graphs import ABOUT, COLOUR, FRAME, SHIPPED_GRAPHS, fingerprint
from ntrans_ros.inference.options import Options
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import VIEW
from ntrans_ros.model.export import colour_graph, frame_graph
from ntrans_ros.model.weights import load_weights
from ntrans_ros.scenes.render import random_scene
from ntrans_ros.scenes.sensors.cameras import KINDS, random_camera

_CALIBRATION_FRAMES = 16
_CALIBRATION_SIZE = (384, 288)


def build_graphs(weights: Path, folder: Path) -> None:
    """Make the folder whole or not at all. Weights without the repair stay in float32, as they were released."""
    network = load_weights(weights)[0]
    graphs = {FRAME: frame_graph(network), COLOUR: colour_graph(network)}
    if network.architecture.repair:
        tasks = [_calibration_task(seed) for seed in range(_CALIBRATION_FRAMES)]
        graphs[FRAME] = quantise(graphs[FRAME], [frame_inputs(task) for task in tasks])
        graphs[COLOUR] = quantise(graphs[COLOUR], [{"rgb": cv2.resize(task.rgb, VIEW)[None]} for task in tasks])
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
