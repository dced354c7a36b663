"""Complete the depth of an OAK-D, with depthai_ros_driver 3."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "oak_v3")
