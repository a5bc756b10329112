import importlib.util
import os

import pytest

from selfsense_ros.nodes.environment import limit_threads

# As in the nodes and commands that results are compared with: BLAS rounds by its thread count.
limit_threads()

HAS_ROS = all(importlib.util.find_spec(name) for name in ("rclpy", "selfsense_ros.msg"))
collect_ignore = [] if HAS_ROS else ["live"]
GIVING_WAY = 10


def pytest_collection_modifyitems(items):
    """The live tests keep to one worker. They are the largest group, and so it takes them first."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("live" if is_live(item) else item.path.name))


def pytest_runtest_setup(item):
    """Real nodes have deadlines, so the other worker gives way to them."""
    if "PYTEST_XDIST_WORKER" in os.environ and not is_live(item):
        os.nice(max(GIVING_WAY - os.nice(0), 0))


def is_live(item):
    return item.path.parent.name == "live"


def pytest_terminal_summary(terminalreporter):
    if not HAS_ROS:
        terminalreporter.write_line(
            "Left out test/live: it needs ROS 2 and the built package (scripts/run pytest)."
        )
