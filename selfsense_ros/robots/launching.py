"""A plan as `launch` actions."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from ament_index_python import PackageNotFoundError, get_package_prefix
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
    SetLaunchConfiguration,
    Shutdown,
)
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from pydantic.fields import FieldInfo

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.config import Group, parse_settings
from selfsense_ros.nodes.graph import NAMESPACE, PACKAGE, NodeSpec, dotted
from selfsense_ros.robots.plan import Plan, Program

RESPAWN_AFTER_S = 1.0
PATIENCE_S = "20"
"""On a busy computer, ending a node or closing a bag can take more than launch's 5 s."""


def describe(arguments: type[Group], make: Callable[[Group], Plan]) -> LaunchDescription:
    """Declares each field of `arguments`, and starts what `make` plans for their values."""

    def start(context: Any) -> list[Any]:
        values = {name: context.launch_configurations[name] for name in arguments.model_fields}
        plan = make(parse_settings(arguments, values))
        programs = [action for program in plan.programs for action in _program(program)]
        variables = [SetEnvironmentVariable(*item) for item in plan.environment.items()]
        patience = SetLaunchConfiguration("sigterm_timeout", PATIENCE_S)
        return [patience, *variables, *map(_node, plan.nodes), *programs]

    declared = [_argument(name, field) for name, field in arguments.model_fields.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def _argument(name: str, field: FieldInfo) -> DeclareLaunchArgument:
    default = str(field.default).lower() if field.annotation is bool else field.default
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else None
    return DeclareLaunchArgument(
        name,
        default_value=None if field.is_required() else default,
        description=field.description,
        choices=choices,
    )


def _node(spec: NodeSpec) -> Node:
    parameters = {name: each for name, each in dotted(spec.parameters).items() if each != []}
    return Node(
        package=PACKAGE,
        executable=spec.name,
        namespace=NAMESPACE,
        parameters=[parameters],
        remappings=list(spec.remappings.items()),
        output="screen",
        respawn=True,
        respawn_delay=RESPAWN_AFTER_S,
        on_exit=_end_on_failure,
    )


def _end_on_failure(event: Any, context: Any) -> Shutdown | None:
    """A node that was killed is started again; one that gave up would only give up again."""
    failed = event.returncode > 0 and not context.is_shutdown
    return Shutdown(reason=f"{event.process_name} failed") if failed else None


def _program(program: Program) -> list[Any]:
    try:
        get_package_prefix(program.package)
    except PackageNotFoundError:
        raise SelfsenseError(f"the ROS package {program.package} is missing; install it") from None
    if program.package == "webots_ros2_driver":
        return _webots(program)
    if program.package == "ros2bag":
        command = ["ros2", "bag", program.executable, *program.arguments]
        return [ExecuteProcess(cmd=command, output="screen", on_exit=_end_on_failure)]
    node = Node(
        package=program.package,
        executable=program.executable,
        arguments=list(program.arguments),
        parameters=[dict(program.parameters)],
        remappings=list(program.remappings.items()),
        output="screen",
        on_exit=_end_on_failure,
    )
    return [node]


def _webots(program: Program) -> list[Any]:
    from webots_ros2_driver.utils import get_webots_home, has_shared_folder
    from webots_ros2_driver.webots_controller import WebotsController
    from webots_ros2_driver.webots_launcher import WebotsLauncher

    # Without Webots, the launcher would wait for an answer on standard input.
    if not has_shared_folder() and get_webots_home() is None:
        raise SelfsenseError("Webots R2025a or newer is missing; install it, or set WEBOTS_HOME")
    world, description = program.arguments
    return [
        WebotsLauncher(world=world, on_exit=Shutdown(reason="Webots was closed")),
        WebotsController(
            robot_name=program.executable, parameters=[{"robot_description": description}]
        ),
    ]
