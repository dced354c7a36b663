"""Weights files: safetensors, with a format version, the architecture and a checksum in the metadata."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ntrans_ros.errors import NTransError
from ntrans_ros.model.architecture import Architecture
from ntrans_ros.model.network import NTransNet

FORMAT_VERSION = 2
# What each released format's architecture leaves unsaid.
_IMPLIED = {"1": {"repair": False, "dense_cells": 40_000, "sparse_cells": 40_000}, "2": {}}


def save_weights(network: NTransNet, path: Path, *, steps: int) -> None:
    """Write the file whole or not at all."""
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    metadata = {
        "ntrans_format": str(FORMAT_VERSION),
        "architecture": json.dumps(asdict(network.architecture)),
        "steps": str(steps),
        "sha256": _checksum(tensors),
    }
    unfinished = path.with_name(path.name + ".part")
    unfinished.write_bytes(save(tensors, metadata))
    unfinished.replace(path)


def load_weights(path: Path) -> tuple[NTransNet, int]:
    """The network in a weights file, ready for inference, and the number of steps that trained it."""
    if not path.is_file():
        raise NTransError(f"there is no weights file at {path}")
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise NTransError(f"{path} is damaged or not a safetensors file ({error})") from error
    if _checksum(tensors) != metadata.get("sha256"):
        raise NTransError(f"{path} is damaged: its tensors do not match its checksum")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise NTransError(f"{path} holds weights that are not finite")
    try:
        fields = json.loads(metadata["architecture"]) | _IMPLIED[metadata["ntrans_format"]]
        # Building a network draws random numbers, which must not disturb the caller's sequence.
        with torch.random.fork_rng(devices=[]):
            network = NTransNet(Architecture(**fields))
        network.load_state_dict(tensors)
        return network.eval(), int(metadata["steps"])
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise NTransError(f"the tensors in {path} do not match the architecture that it declares") from error


def _check_format(path: Path, metadata: dict[str, str]) -> None:
    version = metadata.get("ntrans_format")
    if version is None:
        raise NTransError(f"{path} does not hold ntrans weights: its metadata has no ntrans_format")
    if version not in _IMPLIED:
        raise NTransError(f"{path} has weights format {version}, and this release reads up to {FORMAT_VERSION}")


def _checksum(tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
