import sys

import numpy as np
import pytest
from torch.utils.data import Dataset

from ntrans_ros.training.workers import made_by_workers


class Addresses(Dataset):
    def __init__(self):
        self.frames = np.ones(1_000_000)

    def __getitem__(self, index):
        return self.frames.ctypes.data


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.parametrize("workers", [0, 2])
def test_workers_share_the_frames_and_get_no_copy(workers):
    source = Addresses()
    assert list(made_by_workers(source, None, workers, sampler=range(4))) == [source[0]] * 4
