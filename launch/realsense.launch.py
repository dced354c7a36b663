"""Complete the depth of an Intel RealSense D400."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "realsense")
