"""Complete a photograph that plays the camera. It stays on this machine, in ROS domain 214."""

from launch.actions import SetEnvironmentVariable

from launch import LaunchDescription
from ntrans_ros.launching import describe
from ntrans_ros.node.transport import local_discovery


def generate_launch_description():
    environment = local_discovery() | {"ROS_DOMAIN_ID": "214"}
    settings = [SetEnvironmentVariable(name, value) for name, value in environment.items()]
    return LaunchDescription([*settings, *describe(__file__, "demo").entities])
