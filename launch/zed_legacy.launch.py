"""Complete the depth of a ZED, with zed_wrapper 5.0 or earlier."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "zed_legacy")
