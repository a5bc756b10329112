"""Draws tracks and surprises on a camera image."""

import cv2

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.objects.results import Objects

SEEN_COLOUR = (80, 255, 80)
HIDDEN_COLOUR = (255, 255, 255)
SURPRISE_COLOUR = (255, 60, 255)


def draw_objects(image: Image, objects: Objects) -> None:
    """In place: a numbered ring for each object, widened by two standard deviations if hidden."""
    for track in objects.tracks:
        radius = track.radius + 2 * track.uncertainty * track.hidden
        colour = HIDDEN_COLOUR if track.hidden else SEEN_COLOUR
        _ring(image, track.x, track.y, radius, str(track.identity), colour)
    for surprise in objects.recent_surprises:
        _ring(image, surprise.x, surprise.y, surprise.radius, "gone!", SURPRISE_COLOUR)


def _ring(image: Image, x: float, y: float, radius: float, label: str, colour: tuple) -> None:
    scale = image.shape[0] / 240
    thickness, radius = max(round(scale), 1), radius + 2 * scale
    cv2.circle(image, (round(x), round(y)), round(radius), colour, thickness, cv2.LINE_AA)
    corner = round(x + 0.8 * radius), round(y - 0.8 * radius)
    cv2.putText(image, label, corner, cv2.FONT_HERSHEY_PLAIN, scale, colour, thickness, cv2.LINE_AA)
