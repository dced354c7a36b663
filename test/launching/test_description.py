"""The launch files under the real `launch`, with programs that only write down how they were started."""

import json
import os
import sys
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="launch_ros comes only with an installation of ROS 2")

from launch.actions import GroupAction, IncludeLaunchDescription, SetEnvironmentVariable
from launch_ros.actions import Node, PushRosNamespace

from launch import LaunchDescription, LaunchService
from ntrans_ros.node.transport import PROFILE

ROOT = Path(__file__).parents[2]
DRIVER = """import launch, launch_ros
def generate_launch_description():
    def start(context):
        words = [f"{name}:={value}" for name, value in context.launch_configurations.items()]
        return [launch_ros.actions.Node(package="realsense2_camera", executable="driver", arguments=words)]
    return launch.LaunchDescription([launch.actions.OpaqueFunction(function=start)])
"""


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """Launches actions, and returns each program's command line and environment."""
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    for package, name in {"ntrans_ros": "ntrans", "realsense2_camera": "driver", "rviz2": "rviz2"}.items():
        (index / package).touch()
        (program := tmp_path / "lib" / package / name).parent.mkdir(parents=True)
        program.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys\n"
            f"json.dump([sys.argv, dict(os.environ)], open(f'{tmp_path}/{{os.getpid()}}.json', 'w'))"
        )
        program.chmod(0o755)
    (folder := tmp_path / "share/realsense2_camera/launch").mkdir(parents=True)
    (folder / "rs_launch.py").write_text(DRIVER)
    clean = {name: value for name, value in os.environ.items() if not name.startswith("FAST")}
    monkeypatch.setattr(os, "environ", clean | {"AMENT_PREFIX_PATH": str(tmp_path), "ROS_LOG_DIR": str(tmp_path)})

    def run(*actions):
        service = LaunchService(noninteractive=True)
        service.include_launch_description(LaunchDescription(actions))
        assert service.run() == 0
        started = (json.loads(file.read_text()) for file in tmp_path.glob("*.json"))
        return {Path(words[0]).name: (words, environment) for words, environment in started}

    return run


def include(name, **arguments):
    return IncludeLaunchDescription(str(ROOT / f"launch/{name}.launch.py"), launch_arguments=arguments.items())


def test_the_driver_gets_the_environment_and_its_own_arguments_but_none_of_ours(launched):
    camera = include("realsense", start_driver="true", camera_name="front", driver_args="serial_no:=_7", rviz="true")
    started = launched(SetEnvironmentVariable("ROS_DOMAIN_ID", "77"), GroupAction([PushRosNamespace("r1"), camera]))
    assert started.keys() == {"ntrans", "driver", "rviz2"}
    for words, environment in started.values():
        assert environment["ROS_DOMAIN_ID"] == "77"
        assert str(PROFILE) in environment.values()
        assert {"/tf:=/r1/tf", "/tf_static:=/r1/tf_static"} <= set(words)
    assert {"__ns:=/r1", "rgb/image:=/camera/front/color/image_raw"} <= set(started["ntrans"][0])
    words = started["driver"][0]
    assert {"camera_name:=front", "align_depth.enable:=true", "serial_no:=_7"} <= set(words)
    assert not [word for word in words if word.startswith(("namespace", "rviz", "params_file", "__ns"))]


def test_the_demo_s_domain_does_not_reach_what_is_launched_after_it(launched):
    after = Node(package="rviz2", executable="rviz2")
    started = launched(SetEnvironmentVariable("ROS_DOMAIN_ID", "77"), include("demo"), after)
    assert {name: found[1]["ROS_DOMAIN_ID"] for name, found in started.items()} == {"ntrans": "214", "rviz2": "77"}
