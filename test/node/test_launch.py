import runpy
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from ntrans_ros.stream.settings import Settings

ROOT = Path(__file__).parents[2]


def test_the_parameter_file_holds_the_defaults():
    assert yaml.safe_load((ROOT / "config/ntrans.yaml").read_text())["/**"]["ros__parameters"] == asdict(Settings())


def started(name, **arguments):
    """The nodes that a launch file starts, with their substitutions made."""
    pytest.importorskip("launch_ros")
    from launch_ros.actions import Node

    from launch import LaunchContext

    context, nodes = LaunchContext(), []
    context.launch_configurations.update(arguments)

    def visit(entity):
        if isinstance(entity, Node):
            entity._perform_substitutions(context)
            nodes.append(entity)
        else:
            for child in entity.visit(context) or []:
                visit(child)

    visit(runpy.run_path(str(ROOT / f"launch/{name}.launch.py"))["generate_launch_description"]())
    assert context.launch_configurations == arguments
    return nodes


@pytest.mark.parametrize(
    ("name", "arguments", "colour_info", "depth"),
    [
        ("ntrans", {"rgb": "/cam/image/compressed"}, "/cam/camera_info", "depth/image"),
        ("realsense", {}, "/camera/camera/color/camera_info", "/camera/camera/aligned_depth_to_color/image_raw"),
        ("orbbec", {"camera_name": "rear"}, "/rear/color/camera_info", "/rear/depth/image_raw"),
        ("zed", {}, "/zed/zed_node/rgb/color/rect/camera_info", "/zed/zed_node/depth/depth_registered"),
        ("zed_legacy", {}, "/zed/zed_node/rgb/camera_info", "/zed/zed_node/depth/depth_registered"),
        ("azure_kinect", {}, "/rgb/camera_info", "/depth_to_rgb/image_raw"),
        ("oak", {}, "/oak/rgb/camera_info", "/oak/stereo/image_raw"),
        ("gazebo", {}, "/rgbd_camera/camera_info", "/rgbd_camera/depth_image"),
    ],
)
def test_topics(name, arguments, colour_info, depth):
    (node,) = started(name, **arguments)
    topics = dict(node.expanded_remapping_rules)
    assert (topics["rgb/camera_info"], topics["depth/image"]) == (colour_info, depth)


def test_the_driver_gets_its_own_arguments_and_none_of_ours(tmp_path, monkeypatch):
    pytest.importorskip("launch_ros")
    for folder in ("share/ament_index/resource_index/packages", "share/realsense2_camera/launch"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "share/ament_index/resource_index/packages/realsense2_camera").touch()
    (tmp_path / "share/realsense2_camera/launch/rs_launch.py").write_text(f"""import json, launch
def generate_launch_description():
    def note(context):
        open("{tmp_path}/seen", "w").write(json.dumps(context.launch_configurations))
    return launch.LaunchDescription([launch.actions.OpaqueFunction(function=note)])
""")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    options = {"camera_name": "front", "namespace": "front", "driver_args": "serial_no:=_7", "rviz": "true"}
    assert [node.node_package for node in started("realsense", start_driver="true", **options)] == [
        "ntrans_ros",
        "rviz2",
    ]
    seen = yaml.safe_load((tmp_path / "seen").read_text())
    assert seen.items() >= {"camera_name": "front", "align_depth.enable": "true", "serial_no": "_7"}.items()
    assert not seen.keys() & {"namespace", "rviz", "params_file"}


def test_a_missing_parameter_file_is_an_error():
    with pytest.raises(FileNotFoundError, match="params_file"):
        started("oak", params_file="nothing.yaml")
