"""Training in several processes under torchrun. With one process, all of this does nothing."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, distributed


class Cluster(NamedTuple):
    """This process's place. Only rank 0 validates and writes."""

    device: torch.device
    rank: int = 0
    size: int = 1

    def average(self, tensors: list[Tensor]) -> None:
        """Replace each tensor by its mean over the processes."""
        if self.size > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors]) / self.size
            distributed.all_reduce(flat)
            for tensor, mean in zip(tensors, flat.split_with_sizes([t.numel() for t in tensors]), strict=True):
                tensor.copy_(mean.view(tensor.shape))

    def mean(self, value: float) -> float:
        """A number's mean over the processes, which is the same in each. It waits for them all."""
        if self.size == 1:
            return value
        tensor = torch.tensor(value, dtype=torch.float64, device=self.device)
        self.average([tensor])
        return tensor.item()


@contextmanager
def join_cluster(device: torch.device) -> Iterator[Cluster]:
    """Under torchrun, each process takes its own GPU."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield Cluster(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # An optimiser imports this later, and its default arguments would then keep the process group alive for good.
    # The group's threads would run on into the interpreter's exit, and can abort it.
    importlib.import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Cluster(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
