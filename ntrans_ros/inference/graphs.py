"""Where the CPU's graphs are: in the package for the shipped weights, and in the user's cache for any others."""

import hashlib
import json
import os
from pathlib import Path
from tempfile import mkdtemp

from ntrans_ros.errors import NTransError
from ntrans_ros.model import SHIPPED_WEIGHTS
from ntrans_ros.model.architecture import Architecture

SHIPPED_GRAPHS = SHIPPED_WEIGHTS.with_name("graphs")
FRAME, SIZES, COLOUR, ABOUT = "frame.onnx", "sizes.onnx", "colour.onnx", "about.json"


def fingerprint(weights: Path) -> str:
    """Changes with the weights, and with the code that makes graphs of them."""
    if not weights.is_file():
        raise NTransError(f"there is no weights file at {weights}")
    package = SHIPPED_WEIGHTS.parent.parent
    digest = hashlib.sha256(weights.read_bytes())
    for source in sorted([*package.glob("model/*.py"), *package.glob("inference/building/*.py")]):
        digest.update(source.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:32]


def graphs_for(weights: Path) -> Path:
    """The folder that holds these weights' graphs. It is made if it is not there yet, which needs torch.

    Raises:
        NTransError: If the weights are missing or damaged.
    """
    if weights == SHIPPED_WEIGHTS:
        return SHIPPED_GRAPHS
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ntrans_ros")
    folder = cache / fingerprint(weights)
    if not folder.exists():
        from ntrans_ros.inference.building.build import build_graphs

        try:
            cache.mkdir(parents=True, exist_ok=True)
            build_graphs(weights, folder)
        except OSError:  # the home folder is read-only, or another process was first
            if not folder.exists():
                folder = Path(mkdtemp(), "graphs")
                build_graphs(weights, folder)
    return folder


def read_architecture(graphs: Path) -> Architecture:
    """That of the weights which a folder's graphs were made from."""
    return Architecture(**json.loads((graphs / ABOUT).read_text())["architecture"])
