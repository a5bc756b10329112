"""report.html: one file that holds its own video, chart, style and script."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.results import Agency
from selfsense_ros.report.timeline import Chart, VerdictLog
from selfsense_ros.report.video import Video

LISTED_EVENTS = 60


class Report:
    """Collects frames one at a time. `duration_s` need only be about right."""

    def __init__(self, duration_s: float) -> None:
        self._video = Video(duration_s)
        self._timeline = VerdictLog()
        self.surprises: list[tuple[float, str]] = []
        self._poster: Sequence[Image] = ()
        self._poster_rank = (False, -float("inf"))

    def add(self, time_s: float, agency: Agency, panels: Sequence[Image], holding: bool) -> None:
        """`time_s` counts up from 0. `panels` are the camera, overlay and enhanced images."""
        self._video.add(time_s, panels)
        self._timeline.add(time_s, agency, holding)
        if (agency.known, agency.external_score) > self._poster_rank:
            self._poster, self._poster_rank = panels, (agency.known, agency.external_score)

    def add_surprise(self, time_s: float, description: str) -> None:
        self.surprises.append((time_s, description))

    def write(
        self,
        path: Path,
        title: str,
        threshold: float | None,
        sections: Mapping[str, Mapping[str, str]],
        notes: Sequence[str] = (),
    ) -> Chart:
        """`sections` are tables of facts by heading; `notes` qualify the result."""
        chart = self._timeline.chart(threshold)
        _, poster = cv2.imencode(".jpg", self._video.strip(self._poster))
        write_page(
            path,
            "report.html",
            title=title,
            chart=chart,
            surprises=self.surprises,
            listed_events=LISTED_EVENTS,
            sections=sections,
            notes=notes,
            video=base64.b64encode(self._video.finish()).decode(),
            poster=base64.b64encode(poster.tobytes()).decode(),
        )
        return chart


def write_page(path: Path, template: str, **values: Any) -> None:
    """Templates extend layout.html, which takes `title`, `sections` and `notes`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["clock"] = clock
    page = templates.get_template(template).render(values)
    # A file name need not be valid Unicode.
    path.write_text(page, encoding="utf-8", errors="replace")


def clock(time_s: float, decimals: int = 1) -> str:
    minutes, seconds = divmod(round(time_s, decimals), 60)
    return f"{minutes:.0f}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"
