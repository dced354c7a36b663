"""A plan as the actions of ROS 2's `launch`."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    ResetLaunchConfigurations,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace, SetRemap

from launch import Action, LaunchContext, LaunchDescription
from ntrans_ros.launching.plan import Include, Program, arguments_of, plan_launch
from ntrans_ros.node.transport import make_room_for_images


def describe(launch_file: str, sensor: str) -> LaunchDescription:
    """The description for config/sensors/SENSOR.yaml, which is found from the launch file's path."""
    config = Path(launch_file).parent.parent / "config"
    declarations = [
        DeclareLaunchArgument(name, default_value=argument.default, description=argument.description)
        for name, argument in arguments_of(config, sensor).items()
    ]
    # The group keeps this camera's topics and environment from whatever is launched after it.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=_start, args=[config, sensor])])])


def _start(context: LaunchContext, config: Path, sensor: str) -> list[Action]:
    given = context.launch_configurations
    plan = plan_launch(config, sensor, given, parent_namespace=given.get("ros_namespace", "/"))
    make_room_for_images()  # for the driver too, which inherits this environment
    actions = [SetEnvironmentVariable(name, value) for name, value in plan.environment.items()]
    actions += [_run(program) for program in (plan.node, plan.rviz) if program]
    if plan.driver:
        driver = [_run(plan.driver)] if isinstance(plan.driver, Program) else _include(plan.driver)
        # Drivers declare arguments with the same names as ours, so they must not see ours.
        # GroupAction(forwarding=False) would hide the environment from them too.
        actions.append(GroupAction([ResetLaunchConfigurations(), *driver]))
    return actions


def _run(program: Program) -> Action:
    return Node(
        package=program.package,
        executable=program.executable,
        arguments=program.arguments,
        namespace=program.namespace or None,
        parameters=program.parameters,
        remappings=list(program.remappings.items()),
        output="screen",
    )


def _include(include: Include) -> list[Action]:
    source = PythonLaunchDescriptionSource(str(get_package_share_path(include.package) / "launch" / include.file))
    actions = [SetRemap(old, new) for old, new in include.remappings.items()]
    if include.namespace:
        actions.append(PushRosNamespace(include.namespace))
    return [*actions, IncludeLaunchDescription(source, launch_arguments=include.arguments.items())]
