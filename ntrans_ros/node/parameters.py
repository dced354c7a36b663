"""The settings as ROS parameters."""

from dataclasses import fields

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ntrans_ros.errors import NTransError
from ntrans_ros.pipeline.settings import Settings


def declare_settings(node: Node) -> Settings:
    """Declare one read-only parameter for each setting, and return their values."""
    values = {}
    for setting in fields(Settings):
        within, kind = setting.metadata["within"], type(getattr(Settings, setting.name))
        descriptor = ParameterDescriptor(
            description=setting.metadata["description"],
            additional_constraints="from {:g} to {:g}".format(*within) if within else "",
            read_only=True,
            dynamic_typing=True,  # so that `max_rate:=10` means 10.0
        )
        value = node.declare_parameter(setting.name, setting.default, descriptor).value
        if type(value) is not kind and (type(value), kind) != (int, float):
            raise NTransError(f"the parameter {setting.name} must be of type {kind.__name__}, not {value!r}")
        values[setting.name] = kind(value)
    return Settings(**values)
