import importlib.util

from selfsense_ros.nodes.environment import limit_threads

# As in the nodes and commands that results are compared with: BLAS rounds by its thread count.
limit_threads()

HAS_ROS = all(importlib.util.find_spec(name) for name in ("rclpy", "selfsense_ros.msg"))
collect_ignore = [] if HAS_ROS else ["live"]


def pytest_terminal_summary(terminalreporter):
    if not HAS_ROS:
        terminalreporter.write_line(
            "Left out test/live: it needs ROS 2 and the built package (scripts/run pytest)."
        )
