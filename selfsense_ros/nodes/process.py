"""The `main` of every node executable."""

import faulthandler
import importlib
import signal
import sys
from collections.abc import Callable
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.environment import (
    configure_dds,
    limit_threads,
    remove_dead_segments,
    reuse_freed_memory,
)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STUCK_S = 15


def main(module: str) -> None:
    """Run the `NODE` of `module` until SIGINT or SIGTERM."""
    # rclpy's own handlers would shut the context down before a node could brake its robot.
    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, frame: signals.append(number))
    limit_threads()
    reuse_freed_memory()
    try:
        _run(importlib.import_module(module).NODE, lambda: bool(signals))
    except (SelfsenseError, OSError) as error:
        sys.exit(f"{module.rpartition('.')[2]}: {error}")
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


def _run(node_class: Any, stopped: Callable[[], bool]) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from selfsense_ros.nodes.spinning import spin_until

    configure_dds(any(topic.is_image for topic in node_class.gives))
    remove_dead_segments()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SelfsenseError(" ".join(str(error).split())) from error
    try:
        node, executor = node_class(), SingleThreadedExecutor()
        try:
            executor.add_node(node)
            faulthandler.register(signal.SIGALRM, chain=True)
            node.every(1.0, _end_if_stuck)
            spin_until(executor, stopped)
        finally:
            signal.alarm(0)
            executor.shutdown()
            node.destroy_node()
    finally:
        rclpy.try_shutdown()


def _end_if_stuck() -> None:
    """Unless called again in time, have the process killed, which a launch file then restarts.

    Fast DDS can discard half a frame but keep a pointer to it (`StatefulReader::processGapMsg`),
    and then spins for good with Python's lock held, out of reach of any handler in Python.
    """
    signal.alarm(STUCK_S)
