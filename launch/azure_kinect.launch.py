"""Complete the depth of an Azure Kinect."""

from ntrans_ros.launching.description import describe


def generate_launch_description():
    return describe(__file__, "azure_kinect")
