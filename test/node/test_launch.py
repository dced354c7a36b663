import runpy
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from ntrans_ros.pipeline.settings import Settings

ROOT = Path(__file__).parents[2]


def test_the_parameter_file_holds_the_defaults():
    assert yaml.safe_load((ROOT / "config/ntrans.yaml").read_text())["/**"]["ros__parameters"] == asdict(Settings())


def test_camera_info_is_found_beside_the_colour_image():
    pytest.importorskip("launch_ros")
    from launch import LaunchContext

    launch_file = runpy.run_path(str(ROOT / "launch/ntrans.launch.py"))
    context = LaunchContext()
    context.launch_configurations.update(rgb="/camera/color/image_raw", depth="/camera/depth")
    *declarations, start = launch_file["generate_launch_description"]().entities
    for declaration in declarations:
        declaration.execute(context)
    (node,) = start.execute(context)
    node._perform_substitutions(context)
    assert dict(node.expanded_remapping_rules) == {
        "rgb/image": "/camera/color/image_raw",
        "depth/image": "/camera/depth",
        "rgb/camera_info": "/camera/color/camera_info",
    }
