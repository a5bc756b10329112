"""Actions that several launch files start, and how they are supervised."""

from typing import Any

from ament_index_python import get_packages_with_prefixes
from launch.actions import SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.launching.arguments import Arguments
from selfsense_ros.nodes.environment import host_environment
from selfsense_ros.nodes.graph import BABBLER, PACKAGE, SIMULATED, SIMULATOR


def end_on_failure(event: Any, context: Any) -> Shutdown | None:
    """A node that was killed is started again; one that gave up would only give up again."""
    failed = event.returncode > 0 and not context.is_shutdown
    return Shutdown(reason=f"{event.process_name} failed") if failed else None


REQUIRED: dict[str, Any] = {"output": "screen", "on_exit": end_on_failure}
RESPAWNED: dict[str, Any] = {**REQUIRED, "respawn": True, "respawn_delay": 1.0}


def installed(package: str) -> str:
    """Launch itself would notice a missing package only after starting the other nodes."""
    if package not in get_packages_with_prefixes():
        raise SelfsenseError(f"the ROS package {package} is missing; install it")
    return package


def transport(host: str) -> list[SetEnvironmentVariable]:
    return [SetEnvironmentVariable(*item) for item in host_environment(host).items()]


def built_in_robot(
    args: Arguments, scene: dict[str, Any], babbling: dict[str, Any], ranges: str
) -> list[Node]:
    clock = f"{args.root}/clock"
    parameters = [{"use_sim_time": True, **scene}, *args.params_files]
    simulator = own_node(args, SIMULATOR.name, parameters, {"/clock": clock})
    return [simulator, simulated_babbler(args, babbling, ranges, clock)]


def simulated_babbler(args: Arguments, babbling: dict[str, Any], ranges: str, clock: str) -> Node:
    """It starts unasked. `ranges` names the shipped file that holds its joints."""
    parameters = [{"use_sim_time": True, **SIMULATED, **babbling}, *args.babbler_files(ranges)]
    return own_node(args, BABBLER.name, parameters, {"/clock": clock})


def own_node(args: Arguments, name: str, parameters: list[Any], remappings: dict[str, str]) -> Node:
    return Node(
        package=PACKAGE,
        executable=name,
        namespace=args.namespace,
        parameters=parameters,
        remappings=list(remappings.items()),
        **RESPAWNED,
    )
