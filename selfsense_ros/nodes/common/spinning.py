"""Running an executor until a condition holds."""

from collections.abc import Callable

from rclpy.executors import Executor

WAKE_S = 0.1


def spin_until(executor: Executor, done: Callable[[], bool]) -> None:
    while not done():
        executor.spin_once(timeout_sec=WAKE_S)
