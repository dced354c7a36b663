"""Feeding a GPU that learns faster than the processors can make samples."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import torch
from torch.utils.data import IterableDataset, default_collate, get_worker_info

from ntrans_ros.training.samples import Samples
from ntrans_ros.training.targets import Crop, Sample, map_tensors, on_device, to_samples
from ntrans_ros.training.workers import made_by_workers

_LOAD = 32  # crops that travel together
_FIRST_LOADS = 8
_NUMBERS_PER_WORKER = 2**32


class _Loads(IterableDataset[tuple[Crop, int]]):
    """Stacks of crops, each of one factor. A worker has numbers of its own, so that it alone simulates their frames."""

    def __init__(self, samples: Samples, first_number: int, size: int) -> None:
        self._samples, self._first_number, self._size = samples, first_number, size

    def __iter__(self) -> Iterator[tuple[Crop, int]]:
        worker = get_worker_info()
        waiting: dict[int, list[Crop]] = {}
        for number in count(self._first_number + (worker.id if worker else 0) * _NUMBERS_PER_WORKER):
            crop, factor = self._samples.crop(number)
            waiting.setdefault(factor, []).append(crop)
            if len(waiting[factor]) == self._size:
                yield default_collate(waiting.pop(factor)), factor


def pooled_batches(
    samples: Samples, first_number: int, device: torch.device, *, size: int, batch: int, workers: int
) -> Iterator[Sample]:
    """Batches drawn from the newest `size` samples, which stay on the device. It never waits for new ones."""
    source = _Loads(samples, first_number, min(size, _LOAD))
    loads = iter(made_by_workers(source, None, workers, pin_memory=device.type == "cuda"))
    pool, added, densities = None, 0, torch.empty(size, device=device)

    def add(crops: Crop, factor: int) -> None:
        nonlocal pool, added
        new = to_samples(on_device(crops, device), factor)
        pool = pool or map_tensors(lambda part: part.new_empty(size, *part.shape[1:]), new)
        places = torch.arange(added, added := added + len(new.truth), device=device) % size
        map_tensors(lambda whole, part: whole.index_copy_(0, places, part), pool, new)
        densities[places] = new.cells.coverage.mean(dim=(1, 2, 3))

    def draw() -> Sample:
        # One from each slice, from sparse to dense, which keeps batch normalisation's statistics steady.
        order = densities[:added].argsort()
        ranks = torch.arange(batch, device=device) * len(order) + torch.randint(len(order), (batch,), device=device)
        places = order[ranks // batch]
        drawn: Sample = map_tensors(lambda whole: whole[places], pool)
        return drawn

    for load in islice(loads, _FIRST_LOADS):
        add(*load)
    with ThreadPoolExecutor(1) as waiter:
        while True:
            coming = waiter.submit(next, loads)
            yield draw()
            while not coming.done():
                yield draw()
            add(*coming.result())
