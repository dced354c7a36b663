"""Complete the depth of an Orbbec camera."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "orbbec")
