"""The part of Webots' controller API that the plugin may use, on the built-in Nao."""

import pkgutil
import sys
import time
from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np

from selfsense_ros.core.streams.samples import Command
from selfsense_ros.sim.robot import START_NS, TOP_SPEED
from selfsense_ros.sim.scenes import open_scene
from selfsense_ros.sim.settings import SceneSettings

STEP_MS = 20


class Sensor:
    def __init__(self, world, name):
        self._world, self._name, self._period_ms = world, name, None

    def enable(self, p):
        assert isinstance(p, int)
        self._period_ms = p


class PositionSensor(Sensor):
    def getValue(self):
        assert self._period_ms, "read before it was enabled"
        return float(self._world.pose[self._world.joint_names.index(self._name)])


class Camera(Sensor):
    def getWidth(self):
        return self._world.settings.width

    def getHeight(self):
        return self._world.settings.height

    def getImage(self):
        time_ms = (self._world.time_ns - START_NS) // 1_000_000
        assert time_ms and time_ms % self._period_ms == 0, "read between two samples"
        return cv2.cvtColor(self._world.latest.image, cv2.COLOR_BGR2BGRA).tobytes()


class Motor:
    def __init__(self, world, name):
        self._world, self._name = world, name

    def getPositionSensor(self):
        return PositionSensor(self._world, self._name)

    def getMinPosition(self):
        return self._world.stage.limits[self._name][0]

    def getMaxPosition(self):
        return self._world.stage.limits[self._name][1]

    def getMaxVelocity(self):
        return TOP_SPEED

    def setPosition(self, position):
        assert isinstance(position, float)
        self._world.command(Command(0, 0, (self._name,), np.zeros(1), np.array([[position]])))


class Field:
    def __init__(self):
        self._value = [1.25, -1.0, 0.3]

    def getSFVec3f(self):
        return self._value

    def setSFVec3f(self, value):
        assert isinstance(value, list) and len(value) == 3
        self._value = value


class Node:
    def __init__(self):
        self._fields = {"translation": Field()}

    def getField(self, fieldName):
        return self._fields.get(fieldName)


class Supervisor:
    def __init__(self):
        settings = SceneSettings(width=160, height=120, fps=1000 / STEP_MS, lag_s=0, noise=0)
        self._world = open_scene("nao", 0, settings)
        self._nodes = {"VISITOR": Node()}

    def getBasicTimeStep(self):
        return float(STEP_MS)

    def getTime(self):
        return (self._world.time_ns - START_NS) / 1e9

    def getDevice(self, name):
        if name == "CameraTop":
            return Camera(self._world, name)
        return Motor(self._world, name) if name in self._world.joint_names else None

    def getFromDef(self, d):
        return self._nodes.get(d)

    def step(self, time_step):
        assert time_step == STEP_MS
        self._world.latest = self._world.advance()[-1]


def load_plugin(urdf, robot, **overrides):
    """As webots_ros2_driver does."""
    tag = ElementTree.parse(urdf).find("webots/plugin")
    plugin = pkgutil.resolve_name(tag.get("type"))()
    properties = {child.tag: child.text for child in tag} | overrides
    plugin.init(SimpleNamespace(robot=robot), properties)
    return plugin


def main(stopped):
    robot = Supervisor()
    plugin = load_plugin(sys.argv[-1].removeprefix("robot_description:="), robot)
    while not stopped():
        robot.step(STEP_MS)
        plugin.step()
        time.sleep(STEP_MS / 1000)
    plugin.stop()
