"""A latched topic dies with its publisher, so other nodes remember the model for it."""

from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import KEPT_MODEL, MODEL


def keep_model(node: SelfsenseNode) -> None:
    """For a node that takes `MODEL` and gives `KEPT_MODEL`."""
    node.subscribe(MODEL, lambda message: node.publish(KEPT_MODEL, message))
