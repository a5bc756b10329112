"""Spinning nodes on one thread at a small cost per message."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.impl.implementation_singleton import rclpy_implementation

WAKE_S = 0.1
POLL_S = 1.0


def spin_until(executor: Any, done: Callable[[], bool]) -> None:
    """Run the nodes of a single-threaded executor.

    rclpy's executor builds a new wait set and a task for each message, which costs as much as a
    stage's own work. So subscriptions and timers are called from here, and it is left the rest.
    Its `EventsExecutor` is as quick, but queues events without bound when a node is too slow.
    """

    @lru_cache(maxsize=1)
    def wait_set_for(subscriptions: int, timers: int, clients: int, services: int) -> Any:
        handle = executor.context.handle
        return rclpy_implementation.WaitSet(subscriptions, 0, timers, clients, services, 0, handle)

    nodes, polled_s = executor.get_nodes(), time.monotonic()
    while not done():
        subscriptions = [each for node in nodes for each in node.subscriptions]
        timers = [each for node in nodes for each in node.timers]
        clients = [each for node in nodes for each in node.clients]
        services = [each for node in nodes for each in node.services]
        wait_set = wait_set_for(len(subscriptions), len(timers), len(clients), len(services))
        wait_set.clear_entities()
        for each in subscriptions:
            wait_set.add_subscription(each.handle)
        for each in timers:
            wait_set.add_timer(each.handle)
        for each in clients:
            wait_set.add_client(each.handle)
        for each in services:
            wait_set.add_service(each.handle)
        wait_set.wait(round(WAKE_S * 1e9))

        ready = wait_set.get_ready_entities("subscription")
        for each in [each for each in subscriptions if each.handle.pointer in ready]:
            if (message := take(each)) is not None:
                each.callback(message)
        if wait_set.get_ready_entities("timer"):
            for each in timers:
                if each.is_ready():
                    each.handle.call_timer()
                    each.callback()
        called = wait_set.get_ready_entities("service") or wait_set.get_ready_entities("client")
        if called or time.monotonic() - polled_s > POLL_S:
            executor.spin_once(timeout_sec=0)
            polled_s = time.monotonic()


def take(subscription: Any) -> Any:
    """The oldest waiting message, or None, also if an earlier callback ended the subscription."""
    with suppress(InvalidHandle), subscription.handle:
        if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
            return taken[0]
    return None
