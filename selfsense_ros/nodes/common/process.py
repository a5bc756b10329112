"""The `main` of every node executable."""

import faulthandler
import importlib
import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.nodes.environment import (
    configure_dds,
    limit_threads,
    remove_dead_segments,
    reuse_freed_memory,
)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
STUCK_S, COMPILING_S = 15, 180
WIND_DOWN_S = 2.5
END_WITHIN_S = 4.5


def main(module: str) -> None:
    """Run the `NODE` of `module` until SIGINT or SIGTERM."""
    # rclpy's own handlers would shut the context down before a node could brake its robot.
    watchdog = Watchdog()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, frame: watchdog.begin_ending())
    limit_threads()
    reuse_freed_memory()
    try:
        _run(importlib.import_module(module).NODE, watchdog)
    except (SelfsenseError, OSError) as error:
        sys.exit(f"{module.rpartition('.')[2]}: {error}")
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


class Watchdog:
    """Has a process that is stuck, running or ending, killed by SIGALRM after it has said where.

    Fast DDS can discard half a frame but keep a pointer to it (`StatefulReader::processGapMsg`),
    and then spins for good with Python's lock held, out of reach of any handler in Python.
    """

    def __init__(self) -> None:
        self.ending_since_s = math.inf
        faulthandler.register(signal.SIGALRM, chain=True)

    @property
    def ending(self) -> bool:
        return math.isfinite(self.ending_since_s)

    def feed(self) -> None:
        if not self.ending:
            signal.alarm(STUCK_S)

    def begin_ending(self) -> None:
        if not self.ending:
            self.ending_since_s = time.monotonic()
            signal.setitimer(signal.ITIMER_REAL, END_WITHIN_S)


@contextmanager
def compiling() -> Iterator[None]:
    """Holds off a running watchdog, and lets Ctrl-C end the node without waiting for the work."""
    with ExitStack() as stack:
        if signal.getitimer(signal.ITIMER_REAL)[0] > END_WITHIN_S:
            signal.alarm(COMPILING_S)
            for number in STOP_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, _end_at_once))
        yield


def _end_at_once(number: int, frame: Any) -> None:
    """An exception would be lost if it were raised in one of LLVM's callbacks."""
    os._exit(0)


def _run(node_class: Any, watchdog: Watchdog) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from selfsense_ros.nodes.common.spinning import spin_until

    configure_dds(any(topic.is_image for topic in node_class.gives))
    remove_dead_segments()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SelfsenseError(" ".join(str(error).split())) from error
    with ExitStack() as stack:
        stack.callback(rclpy.try_shutdown)
        node, executor = node_class(), SingleThreadedExecutor()
        for each in (node, *node.companions):
            stack.callback(each.destroy_node)
            executor.add_node(each)
        stack.callback(executor.shutdown)
        stack.callback(watchdog.begin_ending)
        watchdog.feed()
        node.every(1.0, watchdog.feed)
        spin_until(executor, lambda: watchdog.ending)
        late_s = watchdog.ending_since_s + WIND_DOWN_S
        spin_until(executor, lambda: node.wind_down() or time.monotonic() > late_s)
