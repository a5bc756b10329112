"""The `caption` node."""

from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.agency import in_words, is_holding
from selfsense_ros.io.body_messages import to_agency
from selfsense_ros.io.images import decode_image
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.topics import AGENCY, HELD_MASK, RECOGNITION, Topic

CAPTION = Topic("caption/image", Image, "The latest verdict, in words.", compressible=False)
WIDTH, HEIGHT = 480, 96
GREY, GREEN, ORANGE, RED = (90, 90, 90), (60, 130, 40), (0, 110, 200), (40, 40, 190)


def draw_caption(verdict: str, detail: str, colour: tuple[int, int, int]) -> Array:
    image = np.full((HEIGHT, WIDTH, 3), colour, np.uint8)
    for text, baseline, scale in ((verdict, 42, 0.85), (detail, 78, 0.55)):
        font, white = cv2.FONT_HERSHEY_SIMPLEX, (255, 255, 255)
        cv2.putText(image, text, (12, baseline), font, scale, white, 1, cv2.LINE_AA)
    return image


class CaptionNode(SelfsenseNode):
    """Draws verdicts as a picture for rviz, which cannot show their messages."""

    takes = (AGENCY, HELD_MASK, RECOGNITION)
    gives = (CAPTION,)

    def __init__(self, **options: Any) -> None:
        super().__init__("caption", **options)
        self._holding = False
        self.subscribe(AGENCY, self._take_agency, required=False)
        self.subscribe(HELD_MASK, self._take_held, required=False)
        self.subscribe(RECOGNITION, self._take_recognition, required=False)

    def _take_agency(self, message: Any) -> None:
        agency = to_agency(message)
        facts = [f"p(external) {agency.p_external:.2f}", "clear" if agency.clear else "not clear"]
        detail = agency.reason or ", ".join(facts + ["holding something"] * self._holding)
        colour = RED if agency.external else ORANGE if agency.present else GREEN
        self._show(message, in_words(agency), detail, colour if agency.known else GREY)

    def _take_held(self, message: Any) -> None:
        self._holding = is_holding(decode_image(message)[..., 0])

    def _take_recognition(self, message: Any) -> None:
        colour = {message.SELF: GREEN, message.UNDECIDED: GREY}.get(message.verdict, RED)
        verdict = message.verdict + ", marked" * message.marked
        self._show(message, verdict, message.reason, colour)

    def _show(self, message: Any, verdict: str, detail: str, colour: tuple[int, int, int]) -> None:
        self.publish_image(CAPTION, message.header, lambda: draw_caption(verdict, detail, colour))


NODE = CaptionNode
