"""Choosing between CUDA and the CPU."""

import re

import torch

from ntrans_ros.errors import NTransError


def choose_device(request: str) -> tuple[torch.device, str]:
    """The device for "auto", "cpu", "cuda" or "cuda:N", and the reason for it."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", request):
        raise NTransError(f"device must be auto, cpu, cuda or cuda:N, not {request!r}")
    if request == "cpu":
        return torch.device("cpu"), "it was asked for"
    if not torch.cuda.is_available():
        cause = f"torch {torch.__version__} " + (
            "finds no CUDA GPU" if torch.version.cuda else "was built without CUDA"
        )
        if request == "auto":
            return torch.device("cpu"), cause
        raise NTransError(f"device {request} was asked for, but {cause}")
    index = int(request.partition(":")[2] or 0)
    if index >= torch.cuda.device_count():
        raise NTransError(
            f"device {request} was asked for, but the last CUDA GPU is cuda:{torch.cuda.device_count() - 1}"
        )
    reason = "is available" if request == "auto" else "was asked for"
    return torch.device("cuda", index), f"{torch.cuda.get_device_name(index)} {reason}"
