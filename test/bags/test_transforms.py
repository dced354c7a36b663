import pytest

from ntrans_ros.bags.reader import open_bag
from ntrans_ros.bags.static_transforms import StaticTransforms
from ntrans_ros.stream.poses import NoPoseError


def test_static_transforms_are_chained_both_ways_and_a_loop_ends(recorder, tmp_path):
    recording = recorder()
    for link in [("base", "a", 1.0), ("/a", "b", 2.0), ("base", "c", 0.5), ("x", "y", 1.0), ("y", "x", 1.0)]:
        recording.transform(*link)
    with open_bag(recording.save(tmp_path / "in")) as bag:
        transforms = StaticTransforms(bag)
    assert transforms.find("c", "/b", None).translation.tolist() == [2.5, 0, 0]
    with pytest.raises(NoPoseError):
        transforms.find("c", "x", None)
