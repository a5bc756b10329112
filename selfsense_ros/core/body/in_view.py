"""Tells a robot that sees its body from a camera that is merely carried about."""

from selfsense_ros.core.body.lesson import Lesson


def check_body_in_view(lesson: Lesson) -> None:
    """Accept every lesson."""
