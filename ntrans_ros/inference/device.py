"""Choosing between CUDA and the CPU. torch is loaded only where there may be a GPU."""

import ctypes
import re
import sys
from importlib.util import find_spec

from ntrans_ros.errors import NTransError


def choose_device(request: str) -> tuple[str, str]:
    """The device for "auto", "cpu", "cuda" or "cuda:N", and the reason for it.

    Raises:
        NTransError: If the request is none of those, or names a GPU that cannot be used.
    """
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", request):
        raise NTransError(f"device must be auto, cpu, cuda or cuda:N, not {request!r}")
    if request == "cpu":
        return "cpu", "it was asked for"
    index = int(request.partition(":")[2] or 0)
    try:
        name = _working_gpu(index)
    except NTransError as error:
        if request == "auto":
            return "cpu", str(error)
        raise NTransError(f"device {request} was asked for, but {error}") from error
    return f"cuda:{index}", f"{name} {'is available' if request == 'auto' else 'was asked for'}"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _working_gpu(index: int) -> str:
    """The GPU's name, once it has run a kernel."""
    if not _has_nvidia_driver():
        raise NTransError("there is no NVIDIA driver for CUDA")
    if not find_spec("torch"):
        raise NTransError("there is an NVIDIA driver, and torch, which CUDA needs, is not installed")
    import torch

    if not torch.cuda.is_available():
        cause = "finds no CUDA GPU" if torch.version.cuda else "was built without CUDA"
        raise NTransError(f"there is an NVIDIA driver, and torch {torch.__version__} {cause}")
    if index >= torch.cuda.device_count():
        raise NTransError(f"the last CUDA GPU is cuda:{torch.cuda.device_count() - 1}")
    name = torch.cuda.get_device_name(index)
    try:
        torch.ones(1, device=f"cuda:{index}").exp().item()
    except RuntimeError as error:  # a wheel holds kernels only for recent GPUs
        raise NTransError(f"torch {torch.__version__} cannot run on {name} ({str(error).splitlines()[0]})") from error
    return name
