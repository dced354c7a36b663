"""Dense depth with an uncertainty, from a colour image and a depth image with holes."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from ntrans_ros.errors import NTransError

if TYPE_CHECKING:
    from ntrans_ros.pipeline.camera import Camera
    from ntrans_ros.pipeline.completer import Completer
    from ntrans_ros.pipeline.completion import Completion

# ONNX Runtime reports usage to Microsoft unless this is set before it loads, and some torch releases load it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Camera", "Completer", "Completion", "NTransError"]


def __getattr__(name: str) -> object:
    # Importing torch takes a second, which `ntrans --help` and the launch files should not pay.
    if name in __all__:
        return getattr(import_module(f"ntrans_ros.pipeline.{name.lower()}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
