"""The mirror test's report.html: confidence over time, and the seen and imagined faces."""

import base64
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.face.rehearsal import encode
from selfsense_ros.core.face.results import Recognition
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.report.page import write_page

SHOWN_EXPRESSIONS = 300
MARK_COLOUR = (255, 255, 0)


class _Card(NamedTuple):
    number: int
    time_s: float
    verdict: str
    p_self: float
    reason: str
    faces: str
    """The seen face above the imagined one, as a JPEG in base 64."""


class MirrorReport:
    """Keeps the latest expressions."""

    def __init__(self) -> None:
        self._cards: deque[_Card] = deque(maxlen=SHOWN_EXPRESSIONS)
        self._stamp_ns = 0

    def add(self, result: Recognition) -> None:
        number, time_s = 1, 0.0
        if self._cards:
            number = self._cards[-1].number + 1
            time_s = self._cards[-1].time_s + max(result.stamp_ns - self._stamp_ns, 0) / SECOND_NS
        self._stamp_ns = result.stamp_ns
        faces = np.vstack([np.asarray(result.seen), np.asarray(result.imagined)])
        if result.seen_mark is not None:
            halo = cv2.dilate(result.seen_mark, np.ones((5, 5), np.uint8))
            outlines = cv2.findContours(halo, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(faces, outlines, -1, MARK_COLOUR)
        picture = base64.b64encode(encode(faces).tobytes()).decode()
        self._cards.append(
            _Card(number, time_s, result.verdict, result.p_self, result.reason, picture)
        )

    def write(
        self,
        path: Path,
        title: str,
        conclusion: Recognition,
        sections: Mapping[str, Mapping[str, str]],
        notes: Sequence[str] = (),
    ) -> None:
        write_page(
            path,
            "mirror.html",
            title=title,
            sections=sections,
            notes=notes,
            conclusion=conclusion,
            cards=list(self._cards),
        )
