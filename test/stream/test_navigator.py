import numpy as np
import pytest

from ntrans_ros import Camera
from ntrans_ros.stream.poses import NoPoseError, PoseGapError

CAMERA = Camera(130, 130, 80, 60)
GREY = np.full((120, 160, 3), 190, np.uint8)
WALL = np.full((120, 160), 2.02, np.float32)
TENTH = 10**8


def costmap(rig, depth, tenths, *, epoch=0, **settings):
    capture = rig.capture(GREY, depth, CAMERA, stamp=tenths * TENTH)._replace(epoch=epoch)
    return rig.outputs(capture, "costmap", **{"camera_pose": rig.LEVEL} | settings)["costmap"]


def lethal(grid):
    rows, columns = np.nonzero(grid.data.reshape(grid.info.height, grid.info.width) == 100)
    corner = grid.info.origin.position
    return corner.x + (columns + 0.5) * grid.info.resolution, corner.y + (rows + 0.5) * grid.info.resolution


def test_the_costmap_lies_in_odom_and_outlasts_a_gap_but_no_jump_in_time(rig):
    rig.link("odom", "base_link", "10 3 0 0 0 0.7071 0.7071", stamp=TENTH)  # facing along y
    grid = costmap(rig, WALL, 1)
    x, y = lethal(grid)
    assert (grid.header.frame_id, grid.info.origin.orientation.w) == ("odom", 1)
    assert (x.mean(), y.mean()) == pytest.approx((10, 5.02), abs=0.1)
    with pytest.raises(PoseGapError):
        costmap(rig, WALL, 2)
    assert len(rig.outputs(rig.capture(GREY, WALL, CAMERA, stamp=2 * TENTH), "obstacles", camera_pose=rig.LEVEL)) == 1
    rig.link("odom", "base_link", "10 3 0 0 0 -0.7071 0.7071", stamp=3 * TENTH)
    assert lethal(costmap(rig, WALL, 3))[1].max() > 4.9
    assert lethal(costmap(rig, WALL, 3, epoch=1))[1].max() < 1.2


def test_without_odometry_the_costmap_lies_in_the_base_frame_and_without_a_mount_there_is_none(rig):
    grid = costmap(rig, WALL, 1)
    assert grid.header.frame_id == "base_link"
    assert lethal(grid)[0].mean() == pytest.approx(2.02, abs=0.1)
    with pytest.raises(NoPoseError, match="set base_frame or camera_pose"):
        costmap(rig, WALL, 2, camera_pose="")


@pytest.mark.parametrize("reading", [0, -np.inf])
def test_a_covered_lens_is_lethal_though_the_sensor_is_blind(rig, reading):
    costmap(rig, WALL, 1)
    grids = [costmap(rig, np.full_like(WALL, reading), tenths) for tenths in (2, 3)]
    assert 0 < lethal(grids[-1])[0].mean() < 0.3
