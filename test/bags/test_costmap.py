import numpy as np

WALL = np.full((120, 160, 3), 190, np.uint8), np.full((120, 160), 2020, np.uint16)


def test_a_bags_costmap_lies_in_odom_or_says_why_not(recorder, process, tmp_path):
    recording = recorder().camera([WALL] * 3)
    recording.transform("base_link", "colour", topic="/tf_static", optical=True)
    recording.transform("odom", "base_link", 7.0, topic="/tf_static")
    bag = recording.save(tmp_path / "in")
    grid = process(bag, "--outputs", "costmap").messages("/ntrans/costmap")[-1]
    columns = np.nonzero(grid.data.reshape(grid.info.height, grid.info.width) == 100)[1]
    assert grid.header.frame_id == "odom"
    assert abs(grid.info.origin.position.x + (columns.mean() + 0.5) * grid.info.resolution - 9.02) < 0.1

    out = process(bag, "--outputs", "costmap", "-p", "odom_frame:=world", "--overwrite")
    assert [grid.header.frame_id for grid in out.messages("/ntrans/costmap")] == ["base_link"] * 3
    assert "the costmap holds only the newest frame" in out.printed
