"""Complete the depth on any colour and depth topics."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "any")
