"""Make dense depth from a lidar and a colour camera."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "lidar")
