"""`ntrans node`."""

from argparse import Namespace

from ntrans_ros.node.node import spin


def run(options: Namespace) -> None:
    """Run the node until it is stopped."""
    spin(options.ros_arguments)
