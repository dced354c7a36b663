"""What the launch files decide. None of this needs `launch`."""

import re
import shlex
from dataclasses import asdict
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ntrans_ros import NTransError
from ntrans_ros.launching.plan import arguments_of, plan_launch
from ntrans_ros.stream.settings import Settings

ROOT = Path(__file__).parents[2]
CONFIG = ROOT / "config"
SENSORS = sorted(file.stem for file in CONFIG.glob("sensors/*.yaml"))


def plan(sensor, **arguments):
    return plan_launch(CONFIG, sensor, {"lidar": "ouster"} | arguments)  # only one launch file heeds it


def driver(sensor, **arguments):
    return plan(sensor, start_driver="true", **arguments).driver


def test_the_parameter_file_holds_the_defaults():
    assert yaml.safe_load((CONFIG / "ntrans.yaml").read_text())["/**"]["ros__parameters"] == asdict(Settings())


def test_every_preset_has_a_launch_file_and_the_manual_names_them_and_their_arguments():
    files, manual = sorted(ROOT.glob("launch/*.launch.py")), (ROOT / "docs/launch.md").read_text()
    assert sorted(re.search(r'describe\(__file__, "(\w+)"\)', file.read_text())[1] for file in files) == SENSORS
    names = {file.name.removesuffix(".launch.py") for file in files}
    names |= {name for sensor in SENSORS for name in arguments_of(CONFIG, sensor)}
    assert [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_preset_sets_only_parameters_that_exist(sensor):
    parameters = plan(sensor).node.parameters[1]
    assert parameters.keys() - asdict(Settings()).keys() == {"use_sim_time"}
    assert parameters["use_sim_time"] == (sensor == "gazebo")


def test_the_user_s_parameters_come_last(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.yaml").touch()
    defaults, preset, mine = plan("zed", params_file="~/mine.yaml").node.parameters
    assert (defaults, preset["rectified"], mine) == (CONFIG / "ntrans.yaml", True, tmp_path / "mine.yaml")


def test_a_camera_info_is_beside_its_image_unless_it_is_given():
    topics = plan("any", rgb="/cam/image/compressed", depth="/d/image", depth_camera_info="/lens").node.remappings
    assert (topics["rgb/camera_info"], topics["depth/camera_info"]) == ("/cam/camera_info", "/lens")


@pytest.mark.parametrize(
    ("parent", "arguments", "namespace", "tf"),
    [
        ("/", {}, "/", "/tf"),
        ("/", {"namespace": "robot1"}, "/robot1", "/robot1/tf"),
        ("/robot1", {}, "/robot1", "/robot1/tf"),
        ("/robot1", {"namespace": "front", "tf": "/robot1/tf"}, "/robot1/front", "/robot1/tf"),
        ("/", {"namespace": "front", "tf": "/tf"}, "/front", "/tf"),
    ],
)
def test_the_node_the_driver_and_rviz_share_one_tf(parent, arguments, namespace, tf):
    found = plan_launch(CONFIG, "realsense", arguments | {"start_driver": "1", "rviz": "1"}, parent_namespace=parent)
    assert found.node.namespace == found.rviz.namespace == namespace
    for part in (found.node, found.driver, found.rviz):
        assert (part.remappings["/tf"], part.remappings["/tf_static"]) == (tf, f"{tf}_static")


@pytest.mark.parametrize(
    ("sensor", "needed"),
    [
        ("realsense", {"camera_name": "rear", "align_depth.enable": "true"}),
        ("realsense_d405", {"align_depth.enable": "true", "depth_module.color_profile": "640,480,30"}),
        ("orbbec", {"camera_name": "rear", "depth_registration": "true"}),
        ("zed", {"camera_name": "rear", "publish_tf": "false"}),
        ("zed_legacy", {"camera_name": "rear", "publish_tf": "false"}),
        ("azure_kinect", {"overwrite_robot_description": "false"}),
        ("oak", {"name": "rear", "rectify_rgb": "true"}),
        ("oak_v3", {"name": "rear"}),
    ],
)
def test_a_driver_aligns_depth_and_leaves_the_robot_alone(sensor, needed):
    found = driver(sensor, camera_name="rear")
    assert found.arguments.items() >= needed.items()
    assert found.namespace == ("rear" if sensor == "azure_kinect" else "")
    if sensor.startswith("oak"):
        assert found.remappings["robot_description"] == "/rear/robot_description"


@pytest.mark.parametrize(
    ("arguments", "points", "noise"),
    [
        ({"lidar": "mid360"}, "/livox/lidar", 0.02),
        ({"lidar": "ouster"}, "/ouster/points", 0.02),
        ({"lidar": "velodyne"}, "/velodyne_points", 0.03),
        ({"lidar": "velodyne", "points": "/top"}, "/top", 0.03),
        ({"lidar": "", "points": "/top"}, "/top", 0.02),
    ],
)
def test_a_lidar_s_points_take_the_place_of_the_depth_image(arguments, points, noise):
    node = plan("lidar", rgb="/cam/image", **arguments).node
    assert {name: topic for name, topic in node.remappings.items() if "depth" in name} == {"depth/points": points}
    assert (node.remappings["rgb/camera_info"], node.parameters[1]["noise_floor"]) == ("/cam/camera_info", noise)


def test_the_gazebo_bridge_carries_the_topics_that_the_node_reads():
    found = plan("gazebo", camera_name="eye", start_driver="true")
    read = {topic for name, topic in found.node.remappings.items() if name.startswith(("rgb", "depth"))}
    assert {word.partition("@")[0] for word in found.driver.arguments} == read


@given(st.dictionaries(st.sampled_from(["serial_no", "depth_registration", "a.b"]), st.text(" :=_'\"\\$é7")))
def test_driver_args_arrive_as_typed_and_override_the_preset(pairs):
    found = driver("orbbec", driver_args=shlex.join(f"{name}:={value}" for name, value in pairs.items()))
    assert found.arguments == driver("orbbec").arguments | pairs


def test_driver_args_can_choose_another_launch_file():
    assert driver("orbbec", driver_args="launch_file:=femto_bolt.launch.py").file == "femto_bolt.launch.py"


def test_only_the_demo_starts_a_driver_unasked_or_changes_the_domain(monkeypatch):
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    assert plan("demo").environment == {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": "214"}
    assert [sensor for sensor in SENSORS if plan(sensor).environment or plan(sensor).driver] == ["demo"]


@pytest.mark.parametrize(
    ("sensor", "arguments", "cause"),
    [
        ("oak", {"params_file": "nothing.yaml"}, "params_file nothing.yaml does not exist"),
        ("oak", {"rviz": "yes"}, "rviz must be true or false"),
        ("oak", {"start_driver": "true", "driver_args": "fps=30"}, "'fps=30' is not one"),
        ("oak", {"start_driver": "true", "driver_args": "a:='b"}, "driver_args cannot be split"),
        ("any", {"start_driver": "true"}, "knows no driver"),
        ("lidar", {"lidar": "avia"}, "one of mid360, ouster, velodyne, not 'avia'"),
        ("lidar", {"lidar": ""}, "or points:=TOPIC"),
    ],
)
def test_a_bad_argument_is_named(sensor, arguments, cause):
    with pytest.raises(NTransError, match=cause):
        plan(sensor, **arguments)
