"""Tracks and surprises as messages."""

from dataclasses import asdict
from typing import Any

from selfsense_ros.core.body.objects.results import Objects, Surprise
from selfsense_ros.io.messages import Make


def tracks_message(make: Make, objects: Objects, header: Any) -> Any:
    tracks = [make("selfsense_ros/msg/Track", **asdict(track)) for track in objects.tracks]
    return make("selfsense_ros/msg/Tracks", header=header, tracks=tracks)


def surprise_message(make: Make, surprise: Surprise, header: Any) -> Any:
    values = asdict(surprise) | {"violation": int(surprise.violation)}
    return make(
        "selfsense_ros/msg/Surprise", header=header, description=surprise.description, **values
    )
