"""Complete a photograph that plays the camera. It stays on this machine, in ROS domain 214."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "demo")
