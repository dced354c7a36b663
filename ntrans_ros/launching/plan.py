"""What a launch file decides, from a sensor's preset and the user's arguments. It needs no `launch`."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from ntrans_ros.errors import NTransError
from ntrans_ros.messages.topics import camera_info_beside
from ntrans_ros.node.transport import local_discovery


class Argument(NamedTuple):
    """A launch argument."""

    default: str
    description: str


_ARGUMENTS = {
    "namespace": Argument("", "the namespace of the ntrans node"),
    "camera_name": Argument("", "the camera's name, as its driver has it"),
    "rgb": Argument("rgb/image", "the colour topic; it may end in /compressed"),
    "depth": Argument("depth/image", "the depth topic; it may end in /compressedDepth"),
    "camera_info": Argument("", "the colour camera_info topic; by default the one beside the colour image"),
    "depth_camera_info": Argument("", "the depth camera_info topic; by default the one beside the depth image"),
    "mask": Argument("mask", "a topic that marks objects to remove, for ~/removed"),
    "tf": Argument("tf", "the TF topic, by default in the namespace; the static one has _static appended"),
    "params_file": Argument("", "a YAML file of parameters, which override the sensor's"),
    "use_sim_time": Argument("false", "follow /clock"),
    "start_driver": Argument("false", "start the camera's driver too, with depth aligned to colour"),
    "driver_args": Argument("", "further name:=value arguments for the driver, such as a serial number"),
    "rviz": Argument("false", "start RViz"),
}
_LIDAR_ARGUMENTS = {
    "lidar": Argument("", "the lidar's preset: mid360, ouster or velodyne"),
    "points": Argument("", "the lidar's PointCloud2 topic; by default the preset's"),
}
_NOT_FOR_LIDARS = ("camera_name", "depth", "depth_camera_info", "start_driver", "driver_args")


@dataclass(frozen=True)
class Program:
    """A ROS program to run. Later parameters override earlier ones."""

    package: str
    executable: str
    arguments: list[str]
    namespace: str
    parameters: list[Path | dict[str, Any]]
    remappings: dict[str, str]


@dataclass(frozen=True)
class Include:
    """Another package's launch file. The remappings apply to every node that it starts."""

    package: str
    file: str
    arguments: dict[str, str]
    namespace: str
    remappings: dict[str, str]


@dataclass(frozen=True)
class Plan:
    """All that a launch file starts, and the environment variables that it sets for them."""

    node: Program
    driver: Program | Include | None
    rviz: Program | None
    environment: dict[str, str]


def arguments_of(config: Path, sensor: str) -> dict[str, Argument]:
    """The arguments of a sensor's launch file, with that sensor's defaults."""
    preset, arguments = _read_preset(config, sensor), _ARGUMENTS
    if "lidars" in preset:
        arguments = _LIDAR_ARGUMENTS | {name: each for name, each in _ARGUMENTS.items() if name not in _NOT_FOR_LIDARS}
    defaults = preset.get("defaults", {})
    return {name: usual._replace(default=defaults.get(name, usual.default)) for name, usual in arguments.items()}


def plan_launch(config: Path, sensor: str, given: Mapping[str, str], *, parent_namespace: str = "/") -> Plan:
    """Decide what to start.

    Args:
        config: The package's config folder.
        sensor: The name of a preset in its sensors folder.
        given: The launch arguments that the user gave. Those of other launch files are ignored.
        parent_namespace: The namespace that an including launch file has pushed.

    Raises:
        NTransError: An argument has a value that cannot be used.
    """
    preset = _read_preset(config, sensor)
    values = {name: given.get(name, argument.default) for name, argument in arguments_of(config, sensor).items()}
    if "lidars" in preset:
        preset, values = _with_lidar(preset, values)
    camera_name = values["camera_name"]
    namespace = str(PurePosixPath("/", parent_namespace, values["namespace"]))
    clock = {"use_sim_time": _is_on(values, "use_sim_time")}
    # Absolute, because the driver and RViz must share the node's TF from any namespace.
    tf = str(PurePosixPath(namespace, values["tf"]))
    tf_topics = {"/tf": tf, "/tf_static": f"{tf}_static"}

    parameters = [config / "ntrans.yaml", preset["parameters"] | clock, *_user_parameters(values["params_file"])]
    node = Program("ntrans_ros", "ntrans", ["node"], namespace, parameters, _input_topics(values) | tf_topics)
    driver = _driver(preset, values, tf_topics) if _is_on(values, "start_driver") else None
    view = ["-d", str(config / "ntrans.rviz"), "-f", _named(preset.get("frame", "base_link"), camera_name)]
    rviz = Program("rviz2", "rviz2", view, namespace, [clock], tf_topics) if _is_on(values, "rviz") else None
    environment = local_discovery() | {"ROS_DOMAIN_ID": preset["local_domain"]} if "local_domain" in preset else {}
    return Plan(node, driver, rviz, environment)


def _read_preset(config: Path, sensor: str) -> dict[str, Any]:
    return dict(yaml.safe_load((config / "sensors" / f"{sensor}.yaml").read_bytes()))


def _with_lidar(preset: dict[str, Any], values: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    """The preset and the arguments, with the chosen lidar's parameters and topic."""
    name, lidars = values["lidar"], preset["lidars"]
    if name and name not in lidars:
        raise NTransError(f"lidar must be one of {', '.join(lidars)}, not {name!r}")
    if not (name or values["points"]):
        raise NTransError(f"give lidar:=NAME, one of {', '.join(lidars)}, or points:=TOPIC")
    lidar = lidars.get(name, {})
    parameters = preset["parameters"] | lidar.get("parameters", {})
    unused = {argument: _ARGUMENTS[argument].default for argument in _NOT_FOR_LIDARS}
    return preset | {"parameters": parameters}, values | unused | {"points": values["points"] or lidar["points"]}


def _named(text: str, camera_name: str) -> str:
    """The text with the camera's name filled in. An empty name leaves no empty part in a topic."""
    return text.replace("{camera_name}", camera_name).replace("//", "/")


def _is_on(values: Mapping[str, str], name: str) -> bool:
    if values[name].lower() not in ("true", "1", "false", "0"):
        raise NTransError(f"{name} must be true or false, not {values[name]!r}")
    return values[name].lower() in ("true", "1")


def _user_parameters(name: str) -> list[Path]:
    if not name:
        return []
    file = Path(name).expanduser()  # a shell leaves the ~ in params_file:=~/ntrans.yaml alone
    if not file.is_file():  # launch_ros would only warn
        raise NTransError(f"params_file {name} does not exist")
    return [file]


def _input_topics(values: Mapping[str, str]) -> dict[str, str]:
    topics = {
        "rgb/image": values["rgb"],
        "rgb/camera_info": values["camera_info"] or camera_info_beside(values["rgb"]),
        "mask": values["mask"],
    }
    if "points" in values:
        topics["depth/points"] = values["points"]
    else:
        topics["depth/image"] = values["depth"]
        topics["depth/camera_info"] = values["depth_camera_info"] or camera_info_beside(values["depth"])
    return {name: _named(topic, values["camera_name"]) for name, topic in topics.items()}


def _driver(preset: Mapping[str, Any], values: Mapping[str, str], tf_topics: dict[str, str]) -> Program | Include:
    if "driver" not in preset:
        raise NTransError("this launch file knows no driver: use a sensor's launch file for start_driver")
    driver, camera_name = preset["driver"], values["camera_name"]
    try:
        extra_words = shlex.split(values["driver_args"])
    except ValueError as error:
        raise NTransError(f"driver_args cannot be split into words: {error}") from error
    words = [*(_named(word, camera_name) for word in driver["arguments"]), *extra_words]
    namespace = _named(driver.get("namespace", ""), camera_name)
    remappings = {old: _named(new, camera_name) for old, new in driver.get("remappings", {}).items()} | tf_topics
    if "executable" in driver:
        return Program(driver["package"], driver["executable"], words, namespace, [], remappings)
    for word in extra_words:
        if ":=" not in word:
            raise NTransError(f"driver_args must be name:=value pairs, and {word!r} is not one")
    arguments = dict(word.split(":=", 1) for word in words)
    file = arguments.pop("launch_file")
    return Include(driver["package"], file, arguments, namespace, remappings)
