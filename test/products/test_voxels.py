from collections import Counter

import numpy as np
import pytest

from ntrans_ros.products.voxels import occupied_voxels


@pytest.mark.parametrize("count", [0, 1, 2000])
def test_each_voxel_gives_its_first_chosen_point_and_their_number(count):
    random = np.random.default_rng(0)
    cells = np.repeat(random.integers(-2, 2, (3, count)), random.integers(1, 6, count), axis=1)
    chosen = random.random(cells.shape[1]) < 0.7
    points = np.where(chosen, (cells + random.uniform(0.1, 0.9, cells.shape)) * 0.05, np.nan).astype(np.float32)
    firsts = {}
    expected = Counter(firsts.setdefault(tuple(cells[:, index]), index) for index in np.flatnonzero(chosen))
    assert dict(zip(*occupied_voxels(points, chosen, 0.05), strict=True)) == expected
