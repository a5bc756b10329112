"""Installed nodes as real processes, and a node in this process to talk to them."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import rclpy
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from selfsense_ros.io.messages import live_message, time_message
from selfsense_ros.nodes.environment import PROFILE_VARIABLES, configure_dds, isolate
from selfsense_ros.nodes.graph import PACKAGE, ros_arguments
from support.discovery import announce_often

DEADLINE_S = 90.0
SPIN_S = 0.02
_namespaces = (f"test_{os.getpid()}_{number}" for number in itertools.count())

isolate(int(os.environ.setdefault("SELFSENSE_TEST_DOMAIN", str(51 + os.getpid() % 19))))


def qos(depth=1000, reliable=True, latched=False):
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class LiveGraph:
    """A context manager. Relative names are in a namespace of its own; ROS_HOME is `folder`."""

    def __init__(self, folder, graph=(), namespace=None, big_images=False):
        """With `big_images` this process has the DDS profile, which a user's camera lacks."""
        self.folder = Path(folder)
        self.namespace = namespace or next(_namespaces)
        self.processes = {}
        self.specs = {}
        self.status = {}
        """The latest DiagnosticStatus of each node, by its short name."""
        if big_images:
            configure_dds(sends_images=True)
        announce_often()
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            "probe",
            namespace=self.namespace,
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        for name in PROFILE_VARIABLES:
            os.environ.pop(name, None)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._keep_status, qos())
        for spec in graph:
            self.start(spec)

    def __enter__(self):
        return self

    def __exit__(self, error_type, error, traceback):
        for process in self.processes.values():
            process.send_signal(signal.SIGINT)
        for process in self.processes.values():
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self.node.destroy_node()
        self._context.try_shutdown()
        if error is None:
            assert "Traceback" not in self._logs(), self._logs()

    def start(self, spec, *arguments, env=None, command=()):
        """`arguments` follow the spec's own ROS arguments; `command` replaces its executable."""
        executable = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, spec.name)
        with (self.folder / f"{spec.name}.log").open("a") as log:
            self.processes[spec.name] = subprocess.Popen(
                [*(command or [executable]), *ros_arguments(spec, self.namespace), *arguments],
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**os.environ, "ROS_HOME": str(self.folder), **(env or {})},
            )
        self.specs[spec.name] = spec
        return self.processes[spec.name]

    def stop(self, name, number=signal.SIGINT):
        """Returns the exit status."""
        self.processes[name].send_signal(number)
        return self.ended(name)

    def ended(self, name):
        """Waits for a node to end, and returns its exit status."""
        status = self.processes[name].wait(DEADLINE_S)
        del self.processes[name]
        self.status.pop(name, None)
        return status

    def usage(self, name):
        """A node's processor seconds so far, and its resident megabytes."""
        fields = (
            Path(f"/proc/{self.processes[name].pid}/stat").read_text().rpartition(")")[2].split()
        )
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def collect(self, message_type, topic, **profile):
        """A list that grows with the topic's messages while this waits."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos(**profile))
        return messages

    def publisher(self, message_type, topic, readers=0, **profile):
        """Waits until `readers` subscriptions are matched."""
        publisher = self.node.create_publisher(message_type, topic, qos(**profile))
        self.wait(lambda: publisher.get_subscription_count() >= readers, f"readers of {topic}")
        return publisher

    def clock(self, readers):
        """A function that sets /clock, in nanoseconds."""
        publisher = self.publisher(Clock, "/clock", readers)
        return lambda time_ns: publisher.publish(Clock(clock=time_message(live_message, time_ns)))

    def call(self, service, service_type=Trigger, request=None):
        client = self.node.create_client(service_type, service)
        self.wait(client.service_is_ready, f"the service {service}")
        future = client.call_async(request or service_type.Request())
        self.wait(future.done, f"an answer from {service}")
        self.node.destroy_client(client)
        return future.result()

    def facts(self, name):
        status = self.status.get(name)
        return {each.key: each.value for each in status.values} if status else {}

    def complaint(self, name):
        return self.status[name].message if name in self.status else ""

    def wait_until_up(self):
        self.wait(lambda: self.status.keys() >= self.processes.keys(), "every node's diagnostics")

    def spin(self, timeout_s=SPIN_S):
        self._executor.spin_once(timeout_sec=timeout_s)

    def wait(self, condition, what="a condition", deadline_s=DEADLINE_S, meanwhile=None):
        """Spins until `condition()` is true and returns it. Fails at once if a node dies.

        `meanwhile` is called between spins, and may return how soon it must be called again.
        """
        end = time.monotonic() + deadline_s
        while not (result := condition()):
            dead = [name for name, each in self.processes.items() if each.poll() is not None]
            assert not dead, f"{dead[0]} ended while waiting for {what}\n{self._logs()}"
            assert time.monotonic() < end, f"timed out waiting for {what}\n{self._logs()}"
            soon_s = meanwhile and meanwhile()
            self.spin(min(soon_s, SPIN_S) if isinstance(soon_s, float) else SPIN_S)
        return result

    def _keep_status(self, message):
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace == f"/{self.namespace}":
                self.status[name] = status

    def _logs(self):
        return "\n".join(f"--- {name}\n{self.log(name)[-4000:]}" for name in self.specs)


def end_together(live, graph, meanwhile=None):
    """Starts `graph` and presses Ctrl-C. Each node's exit status, and how soon it had ended."""
    for spec in graph:
        live.start(spec)
    live.status.clear()
    live.wait(lambda: live.status.keys() >= live.processes.keys(), meanwhile=meanwhile)
    for process in live.processes.values():
        process.send_signal(signal.SIGINT)
    pressed_s = time.monotonic()
    return {name: (live.ended(name), time.monotonic() - pressed_s) for name in [*live.processes]}
