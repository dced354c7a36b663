import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.lattice import Lattice

FORWARDS, BACKWARDS, DOWNWARDS = "-0.5 0.5 -0.5 0.5", "-0.5 -0.5 0.5 0.5", "-0.641 0.641 -0.299 0.299"


@pytest.mark.parametrize("turn", [FORWARDS, BACKWARDS, DOWNWARDS])
@pytest.mark.parametrize("count", [0, 1, 4, 5000])  # OpenCV takes a very short array for one number
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_point_on_a_samples_ray_is_located_at_that_sample(turn, count, dtype):
    lattice = Lattice(Camera(170, 170, 160, 120), (240, 320), Pose.parse(f"0 0 1 {turn}").rotation)
    random = np.random.default_rng(count)
    rows, columns = random.choice(np.argwhere(lattice.inside), count).T
    offsets = (np.vstack([lattice.ahead[:, columns], lattice.slopes[rows, 0]]) * random.uniform(0.1, 9, count)).astype(
        dtype
    )
    assert_array_equal(lattice.locate(offsets), (rows, columns))
    assert_array_equal(lattice.rows(lattice.slopes[rows, 0].astype(dtype)), rows)
    assert np.abs(lattice.columns(*offsets[:2]) - columns).max(initial=0) < 0.03
