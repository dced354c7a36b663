import numpy as np

from ntrans_ros import Completion
from ntrans_ros.products.pictures import side_by_side


def test_the_sensors_panel_shows_the_reading_and_not_its_repair():
    depth = np.tile(np.float32([1] * 50 + [3] * 50), (80, 1))
    raw = depth.copy()
    raw[:40, :50], raw[:40, 50:] = 3, 0
    picture = side_by_side(np.zeros((80, 100, 3), np.uint8), Completion(depth, depth, depth, raw), panel_width=100)
    _, sensor, ours, _ = np.split(picture[40], 4)
    assert sensor[25].tolist() == ours[75].tolist() != ours[25].tolist()
    assert not sensor[75].any()
