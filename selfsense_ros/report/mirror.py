"""The mirror test's report.html: confidence over time, and the seen and imagined faces."""

import base64
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from selfsense_ros.core.face.dataset_builder import encode
from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.report.page import write_page

SHOWN_EXPRESSIONS = 300
MARK_COLOUR = (255, 255, 0)


class _Step(NamedTuple):
    number: int
    time_s: float
    act: str
    result: Recognition
    """Without its pictures."""
    marked: bool
    picture: str
    """What was seen, above what was imagined, as a JPEG in base 64."""


class MirrorReport:
    """Keeps the latest expressions."""

    def __init__(self, unit: str = "expression") -> None:
        self._unit, self._act = unit, ""
        self._cards: deque[_Step] = deque(maxlen=SHOWN_EXPRESSIONS)
        self._stamp_ns = 0

    def begin_act(self, title: str) -> None:
        """The page then gives each act's verdict in place of the one at the end."""
        self._act = title

    def add(self, result: Recognition) -> None:
        number, time_s = 1, 0.0
        if self._cards:
            number = self._cards[-1].number + 1
            time_s = self._cards[-1].time_s + max(result.stamp_ns - self._stamp_ns, 0) / SECOND_NS
        self._stamp_ns = result.stamp_ns
        faces = np.vstack([each for each in (result.seen, result.imagined) if each is not None])
        if result.seen_mark is not None:
            halo = cv2.dilate(result.seen_mark, np.ones((5, 5), np.uint8))
            outlines = cv2.findContours(halo, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.drawContours(faces, outlines, -1, MARK_COLOUR)
        picture = base64.b64encode(encode(faces).tobytes()).decode()
        brief = Recognition(**result.summary())
        self._cards.append(_Step(number, time_s, self._act, brief, result.marked, picture))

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
            unit=self._unit,
            cards=list(self._cards),
            acts=[list(steps) for _, steps in groupby(self._cards, lambda step: step.act)],
        )
