"""What a shadow does to a colour: it darkens all three channels by about the same ratio."""

import cv2

from selfsense_ros.core.arrays import Image, Mask
from selfsense_ros.core.body.learned.flow import grey
from selfsense_ros.core.body.learned.pixels import above, difference

DARKEST = 0.25
TINT_LEVELS = 12


def shaded(picture: Image, room: Image) -> Mask:
    """Where `picture` could be `room` in shadow: a quick test, for every frame."""
    percent = cv2.divide(grey(picture), grey(room), scale=100)
    dimmed = cv2.multiply(room, cv2.cvtColor(percent, cv2.COLOR_GRAY2BGR), scale=0.01)
    return cv2.inRange(percent, 100 * DARKEST, 92) & ~above(
        difference(picture, dimmed), TINT_LEVELS
    )
