"""Complete the depth of a Gazebo RGB-D sensor."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "gazebo")
