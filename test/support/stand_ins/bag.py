"""`ros2 bag play` and `record`, with those options of theirs that the launch files use."""

import argparse
import re
import time
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock

from selfsense_ros.io import messages
from selfsense_ros.io.bag import Bag


def parse():
    parser = argparse.ArgumentParser()
    verbs = parser.add_subparsers(dest="verb")
    play, record = verbs.add_parser("play"), verbs.add_parser("record")
    play.add_argument("bag_path")
    play.add_argument("--topics", nargs="+", default=[])
    play.add_argument("--remap", nargs="+", default=[])
    play.add_argument("--clock", type=float, nargs="?", const=40)
    play.add_argument("--delay", type=float, default=0)
    play.add_argument("--loop", action="store_true")
    play.add_argument("--disable-keyboard-controls", action="store_true")
    record.add_argument("--output", type=Path)
    record.add_argument("--regex")
    record.add_argument("--use-sim-time", action="store_true")
    return parser.parse_args()


def play(node, options, stopped):
    bag, names = Bag(options.bag_path), dict(rule.split(":=") for rule in options.remap)
    publishers = {
        topic: node.create_publisher(
            type(messages.live_message(topic.type_name)), names.get(topic.name, topic.name), 50
        )
        for topic in bag.topics
        if topic.name in options.topics or not options.topics
    }
    clock = node.create_publisher(Clock, names.get("/clock", "/clock"), 1)
    while not stopped():
        time.sleep(options.delay)
        last_ns = None
        for topic, time_ns, data in bag.records(list(publishers)):
            if stopped():
                return
            time.sleep((time_ns - (last_ns or time_ns)) / 1e9)
            last_ns = time_ns
            if options.clock:
                clock.publish(Clock(clock=messages.time_message(messages.live_message, time_ns)))
            publishers[topic].publish(bytes(data))
        if not options.loop:
            return


def record(node, options, stopped):
    """Lists the topics that it would have recorded."""
    options.output.mkdir()
    while not stopped():
        for name, _ in node.get_topic_names_and_types():
            if re.search(options.regex, name):
                (options.output / name.replace("/", ".")).touch()
        time.sleep(0.2)


def main(stopped):
    options = parse()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    {"play": play, "record": record}[options.verb](rclpy.create_node("bag"), options, stopped)
