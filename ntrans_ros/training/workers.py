"""Processes that make samples."""

import sys
from typing import Any

from torch.utils.data import DataLoader, Dataset


def made_by_workers(source: Dataset[Any], batch: int | None, workers: int, **options: Any) -> DataLoader[Any]:
    """A `DataLoader` whose workers share the frames in memory.

    Python 3.14 no longer forks by default, and would give each worker its own copy of gigabytes.
    """
    context = "fork" if workers and sys.platform == "linux" else None
    return DataLoader(source, batch, num_workers=workers, multiprocessing_context=context, **options)
