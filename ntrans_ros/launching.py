"""The launch description that every launch file shares. A sensor's YAML file fills it in."""

import shlex
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace

from launch import LaunchDescription
from ntrans_ros.messages.topics import camera_info_beside
from ntrans_ros.node.transport import make_room_for_images

_ARGUMENTS = {
    "namespace": ("", "the namespace of the ntrans node"),
    "camera_name": ("", "the camera's name, as its driver has it"),
    "rgb": ("rgb/image", "the colour topic; it may end in /compressed"),
    "depth": ("depth/image", "the depth topic; it may end in /compressedDepth"),
    "camera_info": ("", "the colour camera_info topic; by default the one beside the colour image"),
    "depth_camera_info": ("", "the depth camera_info topic; by default the one beside the depth image"),
    "mask": ("mask", "a topic that marks objects to remove, for ~/removed"),
    "params_file": ("", "a YAML file of parameters, which override the sensor's"),
    "use_sim_time": ("false", "follow /clock"),
    "start_driver": ("false", "start the camera's driver too, with depth aligned to colour"),
    "driver_args": ("", "further name:=value arguments for the driver, such as a serial number"),
    "rviz": ("false", "start RViz"),
}


def describe(launch_file: str, sensor_name: str) -> LaunchDescription:
    """The description for config/sensors/NAME.yaml, which is found from the launch file's path."""
    config = Path(launch_file).parent.parent / "config"
    sensor = yaml.safe_load((config / "sensors" / f"{sensor_name}.yaml").read_text())
    declarations = [
        DeclareLaunchArgument(name, default_value=sensor.get("defaults", {}).get(name, default), description=about)
        for name, (default, about) in _ARGUMENTS.items()
    ]
    # Scoped, or a second camera's launch file would inherit this one's topics.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=_start, args=[sensor, config])])])


def _start(context: Any, sensor: dict[str, Any], config: Path) -> list[Any]:
    given = context.launch_configurations

    def named(text: str) -> str:
        return text.replace("{camera_name}", given["camera_name"]).replace("//", "/")

    def is_on(name: str) -> bool:
        if given[name].lower() not in ("true", "1", "false", "0"):
            raise ValueError(f"{name} must be true or false, not {given[name]!r}")
        return given[name].lower() in ("true", "1")

    if given["params_file"] and not Path(given["params_file"]).is_file():  # launch_ros would only warn
        raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
    make_room_for_images()  # for the driver too, which inherits this environment
    rgb, depth = named(given["rgb"]), named(given["depth"])
    clock = {"use_sim_time": is_on("use_sim_time")}
    topics = {
        "rgb/image": rgb,
        "depth/image": depth,
        "mask": named(given["mask"]),
        "rgb/camera_info": given["camera_info"] or camera_info_beside(rgb),
        "depth/camera_info": given["depth_camera_info"] or camera_info_beside(depth),
    }
    actions = [
        Node(
            package="ntrans_ros",
            executable="ntrans",
            arguments=["node"],
            namespace=given["namespace"] or None,
            parameters=[
                str(config / "ntrans.yaml"),
                sensor["parameters"] | clock,
                *filter(None, [given["params_file"]]),
            ],
            remappings=list(topics.items()),
            output="screen",
        )
    ]
    if is_on("start_driver"):
        if "driver" not in sensor:
            raise ValueError("this launch file knows no driver: use a sensor's launch file for start_driver")
        words = [*map(named, sensor["driver"]["arguments"]), *shlex.split(given["driver_args"])]
        actions.append(_driver(sensor["driver"], words, given["camera_name"]))
    if is_on("rviz"):
        view = ["-d", str(config / "ntrans.rviz"), "-f", named(sensor.get("frame", "base_link"))]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=view,
                parameters=[clock],
            )
        )
    return actions


def _driver(driver: dict[str, Any], words: list[str], camera_name: str) -> Any:
    if "executable" in driver:
        return Node(package=driver["package"], executable=driver["executable"], arguments=words, output="screen")
    if any(":=" not in word for word in words):
        raise ValueError("driver_args must be name:=value pairs")
    arguments = dict(word.partition(":=")[::2] for word in words)
    file = Path(get_package_share_directory(driver["package"])) / "launch" / arguments.pop("launch_file")
    include = IncludeLaunchDescription(PythonLaunchDescriptionSource(str(file)), launch_arguments=arguments.items())
    namespace = [PushRosNamespace(camera_name)] if driver.get("camera_name_is_namespace") and camera_name else []
    # Drivers declare arguments with the same names as ours, so they must not see ours.
    return GroupAction([*namespace, include], forwarding=False)
