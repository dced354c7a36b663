"""Complete the depth of a ZED, with zed_wrapper 5.1 or later."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "zed")
