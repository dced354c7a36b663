"""The settings as ROS parameters."""

from dataclasses import fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node

from ntrans_ros.errors import NTransError
from ntrans_ros.stream.settings import Settings


class Parameters:
    """Declares a parameter for each setting. `settings` is replaced whole when a live one changes."""

    def __init__(self, node: Node) -> None:
        self.settings = Settings().changed({setting.name: _declare(node, setting) for setting in fields(Settings)})
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Any]) -> SetParametersResult:
        ours = {parameter.name: parameter.value for parameter in parameters if hasattr(Settings, parameter.name)}
        try:
            self.settings = self.settings.changed(ours)
        except NTransError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _declare(node: Node, setting: Any) -> object:
    about = setting.metadata
    # Typing is dynamic so that `max_rate:=10` means 10.0.
    descriptor = ParameterDescriptor(description=about["description"], read_only=not about["live"], dynamic_typing=True)
    low, high = about["within"] or (0, 0)
    if type(setting.default) is float:
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    elif type(setting.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    try:
        return node.declare_parameter(setting.name, setting.default, descriptor).value
    except InvalidParameterValueException as error:
        raise NTransError(f"the parameter {setting.name} must be from {low:g} to {high:g}") from error
