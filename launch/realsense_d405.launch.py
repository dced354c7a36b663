"""Complete the depth of a RealSense D405, with realsense2_camera 4.57.4 or later."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "realsense_d405")
