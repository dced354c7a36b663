import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ntrans_ros import Camera

CAMERA = Camera(130, 130, 79.5, 59.5)
PERIOD = 33_333_333
BOX = np.s_[40:80, 60:100]
DARK = np.zeros((120, 160, 3), np.uint8)


def box_before_a_wall(nearer=0.0, *, lost=False):
    depth = np.full((120, 160), 3 - nearer, np.float32)
    depth[BOX] = 2 - nearer
    if lost:
        depth[30:90, 50:110] = 0
    return depth


def shown(rig, number, depth, *, epoch=0, **settings):
    capture = rig.capture(DARK, depth, CAMERA, stamp=(number + 1) * PERIOD)._replace(epoch=epoch)
    return rig.outputs(capture, "depth", **settings)["depth"]


def test_a_surface_that_becomes_a_hole_stays_though_frames_are_dropped_and_a_mask_comes(rig):
    shown(rig, 0, box_before_a_wall())
    masked = rig.capture(DARK, box_before_a_wall(), CAMERA)._replace(mask=rig.image(np.eye(120, 160, dtype=np.uint8)))
    rig.outputs(masked, "removed/depth")
    assert shown(rig, 3, box_before_a_wall(lost=True))[60, 80] == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("change", [{"steady": False}, {"epoch": 1}, {"odom_frame": "map"}])
def test_the_frame_stands_alone_when_asked_or_when_the_memory_is_void(rig, completer, change):
    shown(rig, 0, box_before_a_wall())
    depth = box_before_a_wall(lost=True)
    assert_array_equal(shown(rig, 1, depth, **change), completer.complete(DARK, depth).depth)


def test_odometry_carries_the_memory_when_the_pictures_show_nothing(rig):
    rig.link("base_link", "optical", rig.LEVEL)
    for number in range(2):
        rig.link("world", "base_link", f"{0.1 * number} 0 0 0 0 0 1", stamp=(number + 1) * PERIOD)
        depth = shown(rig, number, box_before_a_wall(0.1 * number, lost=number == 1), odom_frame="world")
    assert depth[60, 80] == pytest.approx(1.9, abs=0.05)  # without the odometry it would be 2
