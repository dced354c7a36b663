"""`ntrans node`."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.epilog = "Parameters and remappings follow --ros-args, as for any ROS 2 node."


def run(options: Namespace) -> None:
    """Run the node until it is stopped."""
    from ntrans_ros.node.node import spin  # here, so that --help needs no ROS

    spin(options.ros_arguments)
