"""A whole graph in this process, on one executor."""

import importlib
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress
from selfsense_ros.nodes.common.inputs import qos_profile
from selfsense_ros.nodes.common.spinning import spin_until
from selfsense_ros.nodes.environment import configure_dds
from selfsense_ros.nodes.graph import NAMESPACE, PACKAGE, Graph, remapped, ros_arguments
from selfsense_ros.nodes.learning.learner import Learner
from selfsense_ros.nodes.topics import Topic

LISTENER_DEPTH = 50


class Composition:
    """A context manager. The graph has a namespace and a clock of its own, and logs only errors."""

    def __init__(self, graph: Graph) -> None:
        self.namespace = f"{NAMESPACE}_{os.getpid()}"
        self.nodes: dict[str, Any] = {}
        self._graph = remapped(graph, {"/clock": f"/{self.namespace}/clock"})

    def __enter__(self) -> "Composition":
        configure_dds(sends_images=True)
        context = rclpy.Context()
        with ExitStack() as stack:
            rclpy.init(
                args=["--ros-args", "--log-level", "error", "--disable-external-lib-logs"],
                context=context,
                signal_handler_options=SignalHandlerOptions.NO,
            )
            stack.callback(context.try_shutdown)
            self._executor = SingleThreadedExecutor(context=context)
            options = {"context": context, "start_parameter_services": False}
            self._listener = rclpy.create_node("listener", namespace=self.namespace, **options)
            self._executor.add_node(self._listener)
            for spec in self._graph:
                node_class = importlib.import_module(f"{PACKAGE}.{spec.module}").NODE
                node = node_class(cli_args=ros_arguments(spec, self.namespace), **options)
                stack.callback(node.destroy_node)
                self._executor.add_node(node)
                self.nodes[spec.name] = node
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.close()

    def listen(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        qos = qos_profile(topic)
        qos.depth = LISTENER_DEPTH
        self._listener.create_subscription(topic.type, topic.name, callback, qos)

    def learn(self, name: str, gathering_s: float, progress: Progress) -> Model:
        """Spin until the node `name`, which gathers for about `gathering_s`, has its model."""
        node = self.nodes[name]
        learner: Learner = node.learner

        def has_model() -> bool:
            if learner.problem:
                raise SelfsenseError(learner.problem)
            if learner.job:
                progress(*learner.job.progress)
            elif learner.gathering:
                progress("Babbling", min(node.gathered_s() / gathering_s, 1.0))
            return learner.model is not None

        self.spin_until(has_model)
        return cast(Model, learner.model)

    def spin_until(self, done: Callable[[], bool]) -> None:
        spin_until(self._executor, done)
