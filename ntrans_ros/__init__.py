"""Dense depth with an uncertainty, from a colour image and a depth image with holes."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ntrans_ros.errors import NTransError

if TYPE_CHECKING:
    from ntrans_ros.geometry.camera import Camera
    from ntrans_ros.inference.completer import Completer
    from ntrans_ros.inference.completion import Completion

# ONNX Runtime reports usage to Microsoft unless this is set before it loads, and some torch releases load it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Camera", "Completer", "Completion", "NTransError"]
_HOMES = {"Camera": "geometry.camera", "Completer": "inference.completer", "Completion": "inference.completion"}


def __getattr__(name: str) -> object:
    # Importing torch takes a second, which `ntrans --help` and the launch files should not pay.
    if name in _HOMES:
        return getattr(import_module(f"ntrans_ros.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
