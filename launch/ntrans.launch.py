"""Start the ntrans node on any colour and depth topics."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription

DEFAULTS = Path(__file__).parent.parent / "config" / "ntrans.yaml"
ARGUMENTS = {
    "rgb": ("rgb/image", "the colour image topic"),
    "depth": ("depth/image", "the depth image topic, aligned to the colour image"),
    "camera_info": ("", "the colour camera_info topic; by default the one beside the colour image"),
    "namespace": ("", "the node's namespace"),
    "params_file": (str(DEFAULTS), "a YAML file of parameters"),
    "use_sim_time": ("false", "follow /clock"),
}


def start_node(context):
    given = context.launch_configurations
    if not Path(given["params_file"]).is_file():  # launch_ros would only warn, and go on with the defaults
        raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
    beside_colour = "".join(given["rgb"].rpartition("/")[:2]) + "camera_info"
    node = Node(
        package="ntrans_ros",
        executable="ntrans",
        arguments=["node"],
        name="ntrans",
        namespace=given["namespace"],
        parameters=[given["params_file"], {"use_sim_time": given["use_sim_time"].lower() in ("true", "1")}],
        remappings=[
            ("rgb/image", given["rgb"]),
            ("depth/image", given["depth"]),
            ("rgb/camera_info", given["camera_info"] or beside_colour),
        ],
        output="screen",
    )
    return [node]


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_node)])
