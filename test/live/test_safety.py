"""The babbler's and the adapters' own nodes against a model controller, on a simulated clock.

SELFSENSE_SAFETY_SEEDS sets the number of seeded runs for each interface.
"""

import os
from collections import deque
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sensor_msgs.msg import JointState

from selfsense_ros.core.babbling.babbler import State
from selfsense_ros.core.babbling.follower import LONGEST_TICK
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.messages import to_command
from selfsense_ros.launching.parameter_files import file_text
from selfsense_ros.nodes import babbler
from selfsense_ros.nodes.topics import JOINT_STATES, JOINT_TRAJECTORY
from selfsense_ros.robots import maestro, naoqi, position_controller, webots
from support.controller import LARGEST_STEP, Controller, StepMeter
from support.live import LiveGraph

SEEDS = range(int(os.environ.get("SELFSENSE_SAFETY_SEEDS", 10)))
TICK_S, TICK_NS = 0.02, 20_000_000
NAMES = ["a", "b", "held"]
LOW, HIGH = np.array([-0.5, 0.2, 0.1]), np.array([0.5, 1.0, 0.1])


class Trajectories:
    """The babbler straight on a trajectory controller. Messages arrive in order, if at all."""

    measured, sags = True, True
    latest_s, loss = 0.4, 0.15

    def __init__(self, live, seed, scale=None):
        self.live, self.rng, self.now_ns = live, (rng := np.random.default_rng(seed)), 10**9
        self.robot = Controller(
            pose=rng.uniform(LOW - 0.2, HIGH + 0.2),
            speed=(speed := rng.uniform(0.3, 1.2, 3)),
            scale=scale or rng.choice([0.1, rng.uniform(0.1, 1), 1, 1]),
            lag_s=rng.uniform(0.01, 0.08) * self.measured,
            sag=rng.choice([0, 0.015]) * self.sags,
            from_target=rng.random() < 0.5,
        )
        self.sent, self.lossy = StepMeter(speed), False
        self._delay_s, self._link, self._lost = rng.uniform(0, self.latest_s), deque(), False
        joints = {
            name: {"low": low, "high": high, "max_speed": top, "max_acceleration": 3 * top}
            for name, low, high, top in zip(NAMES, LOW, HIGH, speed, strict=True)
        }
        servo = {"low": -1, "high": 1.5, "low_us": 1000, "high_us": 2000}
        sections = {
            "babbler": {"joints": joints, "seed": seed, "joints_measured": self.measured},
            "position_controller": {"joints": NAMES},
            "maestro": {"servos": {n: {"channel": c, **servo} for c, n in enumerate(NAMES)}},
        }
        path = live.folder / "parameters.yaml"
        path.write_text(file_text({f"/**/{name}": each for name, each in sections.items()}))
        self.options = {
            "context": live.node.context,
            "namespace": live.namespace,
            "start_parameter_services": False,
            "cli_args": ["--ros-args", "--params-file", str(path)],
        }
        self.nodes = []
        self.restart()

    def make_nodes(self):
        return [babbler.BabblerNode(**self.options)]

    def restart(self):
        """As after a kill: nothing brakes."""
        self.close()
        self.nodes, self._last_sent = self.make_nodes(), None
        self.babbler = self.nodes[0]
        for node in self.nodes:
            node.now_ns, node.publish = lambda: self.now_ns, self.take

    def close(self):
        for node in self.nodes:
            node.publish = lambda topic, message: None
            node.destroy_node()

    def take(self, topic, message):
        if topic == JOINT_TRAJECTORY:
            command = to_command(message, 0)
            self.transmit(partial(self.robot.follow, command.times_s, command.positions))

    def transmit(self, delivery):
        self._lost = self.lossy and not self._lost and self.rng.random() < self.loss
        if not self._lost:
            self._link.append((self.now_ns + self.delay_s() * 1e9, delivery))

    def delay_s(self):
        return self.rng.uniform(0, self._delay_s)

    def exchange(self):
        reading = self.robot.pose + self.rng.normal(0, 3e-4, 3)
        self.babbler._take_joints(JointState(name=NAMES, position=reading.tolist()))

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds / TICK_S)):
            self.now_ns += TICK_NS
            while self._link and self._link[0][0] <= self.now_ns:
                self._link.popleft()[1]()
            self.robot.step(TICK_S)
            self.exchange()
            if until():
                return True
        return False

    def start(self):
        with suppress(SelfsenseError):
            self.babbler._start()
        return self.state is State.BABBLING

    @property
    def state(self):
        return self.babbler.core.state


class Positions(Trajectories):
    latest_s, loss = 0.04, 0.03

    def make_adapter(self):
        return position_controller.PositionControllerNode(**self.options)

    def make_nodes(self):
        self.adapter = self.make_adapter()
        return [self.adapter.babbler, self.adapter]

    def take(self, topic, message):
        if topic == position_controller.COMMANDS:
            self.stream(message.data, self.adapter.period_s)

    def stream(self, positions, period_s):
        positions, within_s, pose = np.array(positions), LONGEST_TICK * period_s, self.robot.pose
        last = pose if self._last_sent is None else self._last_sent
        self.sent.note(positions, (last, pose), within_s)
        self._last_sent = positions
        self.transmit(partial(self.arrive, positions, within_s))

    def arrive(self, positions, within_s):
        self.robot.go_to(positions, within_s)

    def delay_s(self):
        return self._delay_s

    def exchange(self):
        super().exchange()
        if self.now_ns % round(self.adapter.period_s * 1e9) == 0:
            self.adapter.drive()


@dataclass
class Angles:
    joint_names: list = None
    joint_angles: list = None
    speed: float = 0.0


class Naoqi(Positions):
    latest_s = 0.2

    def make_adapter(self):
        return type("Node", (naoqi.NaoqiNode,), {"gives": ()})(**self.options)

    def take(self, topic, message):
        if topic == naoqi.JOINT_ANGLES:
            self.stream(message.joint_angles, self.adapter.period_s)

    def arrive(self, positions, within_s):
        """NAOqi ramps to each target, so only the stream as sent can have a step."""
        way_s = np.max(np.abs(positions - self.robot.target) / self.robot.speed)
        self.robot.from_target = True
        self.robot.follow([way_s + 1e-6], [positions])


class Maestro(Positions):
    """The board reports its pulses, which it may slow down."""

    measured, sags = False, False
    latest_s = 0.0

    def make_adapter(self):
        node = maestro.MaestroNode(**self.options)
        node._board = SimpleNamespace(
            read=lambda: dict(zip(NAMES, self.robot.pose, strict=True)),
            move=lambda targets: self.stream([*targets.values()], node.period_s),
            close=lambda: None,
        )
        return node

    def take(self, topic, message):
        if topic == JOINT_STATES:
            self.babbler._take_joints(message)

    def exchange(self):
        self.adapter.drive()


class Webots(Positions):
    """Only the plugin moves its motors, which are never out of reach of it."""

    latest_s, loss = 0.0, 0.0

    def make_nodes(self):
        self._targets = {}
        devices = {name: self._motor(column) for column, name in enumerate(NAMES)}
        devices["camera"] = SimpleNamespace(enable=lambda period: None)
        world = SimpleNamespace(
            getBasicTimeStep=lambda: 1000 * TICK_S,
            getTime=lambda: self.now_ns / 1e9,
            getDevice=devices.get,
            getFromDef=lambda name: None,
        )
        properties = {"joints": " ".join(NAMES), "fps": "1", "camera": "camera"}
        self.plugin = webots.WebotsNode(world, properties, **self.options)
        return [babbler.BabblerNode(**self.options), self.plugin]

    def take(self, topic, message):
        if topic == JOINT_STATES:
            self.babbler._take_joints(message)
        elif topic == JOINT_TRAJECTORY:
            self.plugin._take_command(message)

    def exchange(self):
        self.plugin.report()
        self.plugin.drive()
        if self._targets:
            self.stream([self._targets.pop(column) for column in range(3)], TICK_S)

    def _motor(self, column):
        sensor = SimpleNamespace(
            enable=lambda period: None, getValue=lambda: self.robot.pose[column]
        )
        return SimpleNamespace(
            getPositionSensor=lambda: sensor,
            getMinPosition=lambda: 0,
            getMaxPosition=lambda: 0,
            getMaxVelocity=lambda: self.robot.speed[column],
            setPosition=partial(self._targets.__setitem__, column),
        )


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with LiveGraph(tmp_path_factory.mktemp("safety")) as graph:
        yield graph


@pytest.fixture(params=[Trajectories, Positions, Naoqi, Maestro, Webots])
def make_rig(request, live, monkeypatch):
    monkeypatch.setattr(babbler, "has_controller", lambda node, topic: True)
    monkeypatch.setattr(naoqi, "JointAnglesWithSpeed", Angles)
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(closing(request.param(live, *arguments)))


def moved_by_others(rig):
    """It must refuse to start until the robot is still."""
    robot, seconds = rig.robot, rig.rng.uniform(1, 2)
    if isinstance(rig, Webots):
        return
    scale, robot.scale, rig._last_sent = robot.scale, 1, None
    robot.follow([seconds], [robot.pose - np.sign(robot.pose - 0.3) * 0.25 * seconds])
    rig.run(0.1)
    assert not rig.run(seconds, until=rig.start)
    robot.scale = scale


def stopped(rig):
    rig.babbler.stop()


def restarted(rig):
    if not isinstance(rig, Webots):
        rig.restart()


def controller_restarted(rig):
    if isinstance(rig, Webots):
        return
    rig.robot.deactivate()
    rig.run(rig.rng.uniform(0.8, 3))
    rig.robot.active = True


def collided(rig):
    """A wall appears just ahead of one joint, or pushes it aside."""
    if not (rig.measured and rig.run(40, until=rig.start)):
        return
    robot, joint = rig.robot, rig.rng.integers(3)
    side = int(robot.target[joint] - robot.sag > robot.pose[joint])
    outwards, place = 2 * side - 1, robot.pose[joint]
    pushed = joint == 2 or rig.rng.random() < 0.3
    for gap in np.linspace(0, -0.3, 15) if pushed else [rig.rng.uniform(0, 0.1)]:
        robot.walls[side, joint] = place + outwards * gap
        rig.run(TICK_S)
    if not rig.run(8, until=lambda: rig.state is not State.BABBLING):
        rig.babbler.stop()
    assert rig.run(60, until=lambda: not rig.babbler.core.active)
    rig.run(1 + 1 / robot.scale)
    assert robot.pressing <= LARGEST_STEP
    robot.walls[side, joint] = outwards * np.inf


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mishap_makes_a_step_or_leaves_a_joint_pressing(make_rig, seed):
    """After each mishap its user starts it again."""
    rig = make_rig(seed)
    rig.lossy = True
    mishaps = [stopped, restarted, controller_restarted, collided, collided]
    for mishap in (moved_by_others, *rig.rng.permutation(mishaps)):
        mishap(rig)
        assert rig.run(40, until=rig.start), mishap.__name__
        rig.run(rig.rng.uniform(0, 4))
        assert max(rig.robot.steps.largest, rig.sent.largest) <= LARGEST_STEP, mishap.__name__


@pytest.mark.parametrize("seed", SEEDS[::10])
def test_a_slow_robot_babbles_to_the_end(make_rig, seed):
    scale = [0.1, 0.5, 0.2, 1.0][seed // 10 % 4]
    rig = make_rig(seed, scale)
    assert rig.run(2, until=rig.start)
    rig.run(400 / scale, until=lambda: rig.state is not State.BABBLING)
    assert rig.state is State.COVERED, rig.babbler.core.reason
    assert max(rig.robot.steps.largest, rig.sent.largest) <= LARGEST_STEP
