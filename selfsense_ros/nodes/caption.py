"""The `caption` node."""

from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image

from selfsense_ros.core.arrays import Array
from selfsense_ros.nodes.base import SelfsenseNode
from selfsense_ros.nodes.topics import AGENCY, RECOGNITION, Topic

CAPTION = Topic("caption/image", Image, "The latest verdict, in words.", compressible=False)
WIDTH, HEIGHT = 480, 96
GREY, GREEN, RED = (90, 90, 90), (60, 130, 40), (40, 40, 190)


def draw_caption(verdict: str, detail: str, colour: tuple[int, int, int]) -> Array:
    image = np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
    for text, baseline, scale in ((verdict, 42, 1.0), (detail, 78, 0.55)):
        font, white = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)
        cv2.putText(image, text, (12, baseline), font, scale, white, 1, cv2.LINE_AA)
    return image


class CaptionNode(SelfsenseNode):
    """Draws verdicts as a picture for rviz, which cannot show their messages."""

    takes = (AGENCY, RECOGNITION)
    gives = (CAPTION,)

    def __init__(self, **options: Any) -> None:
        super().__init__("caption", **options)
        self.subscribe(AGENCY, self._take_agency, required=False)
        self.subscribe(RECOGNITION, self._take_recognition, required=False)

    def _take_agency(self, message: Any) -> None:
        score = f"score {message.external_score:.2f}, p(external) {message.p_external:.2f}"
        if not message.known:
            self._show(message, "can't judge", message.reason, GREY)
        elif message.external:
            self._show(message, "something else moves", score, RED)
        else:
            self._show(message, "only me", score, GREEN)

    def _take_recognition(self, message: Any) -> None:
        colour = {message.SELF: GREEN, message.UNDECIDED: GREY}.get(message.verdict, RED)
        verdict = f"{message.verdict}, p(self) {message.p_self:.2f}"
        self._show(message, verdict, message.reason, colour)

    def _show(self, message: Any, verdict: str, detail: str, colour: tuple[int, int, int]) -> None:
        self.publish_image(CAPTION, message.header, lambda: draw_caption(verdict, detail, colour))


NODE = CaptionNode
