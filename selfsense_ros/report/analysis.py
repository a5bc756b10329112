"""Running a body model over a recording, and writing frames.csv, bag/ and report.html."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TextIO

from threadpoolctl import threadpool_limits

from selfsense_ros.core.body.agency import is_holding
from selfsense_ros.core.body.monitor import BodyMonitor, FrameResult
from selfsense_ros.core.body.overlay import draw_overlay
from selfsense_ros.core.body.results import Commanded
from selfsense_ros.core.body.settings import AttenuationSettings, CommandSettings
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.core.model import Model
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.clock import SECOND_NS
from selfsense_ros.core.streams.samples import Frame
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.model_file import model_id
from selfsense_ros.io.outputs import check_output, output_folder
from selfsense_ros.io.recording import Recording
from selfsense_ros.report.facts import model_facts, recording_facts, split_health
from selfsense_ros.report.filtered_depth import FilteredDepth
from selfsense_ros.report.page import Report
from selfsense_ros.report.result_bag import Images, ResultBag, choose_storage

OUTPUTS = ("frames.csv", "bag", "report.html")
COLUMNS = (
    *("stamp_ns", "prediction_error", "external_score", "external", "known", "compute_ms"),
    *("cause", "present", "reason"),
)
NOT_PLAIN = re.compile(r"[^\w ,.:'()/%°-]")
"""A reason may quote a joint's name, which a spreadsheet must not take for a formula."""
FRAMES_IN_FLIGHT = 4
LONGEST_PAUSE_NS = 60 * SECOND_NS
NOTEWORTHY_SHARE = 0.05
MISMATCH = (
    "the body does not fit its joints. The joint states may be stuck at one reading, or the camera "
    "may be more than a second late: check both."
)


@dataclass(frozen=True)
class Summary:
    frames: int
    known_share: float
    external_share: float
    events: list[tuple[float, float]]
    """When something else moved, in seconds from the first frame."""
    surprises: list[tuple[float, str]]
    """When a hidden object was not where it should be, and what happened."""
    warnings: list[str]
    present_share: float


def analyze(
    bag: Recording | Path | str,
    model: Model,
    folder: Path | str,
    *,
    images: Images = "auto",
    settings: AttenuationSettings = AttenuationSettings(),
    depth: str | None = None,
    depth_settings: DepthSettings = DepthSettings(),
    commands: CommandSettings = CommandSettings(),
    force: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Write frames.csv, bag/ and report.html into `folder`: all three or none."""
    recording = bag if isinstance(bag, Recording) else Recording(bag)
    folder = Path(folder)
    for name in OUTPUTS:
        check_output(folder / name, force, inputs=[recording.bag.path])
    filtered = FilteredDepth(recording, depth, depth_settings) if depth else None
    monitor = BodyMonitor(model, settings, commands)
    results = monitor.run(recording.read(lambda _, done: progress("Analyzing", done)))
    first = next(results)
    height, width = first.frame.image.shape[:2]
    storage = choose_storage(images, recording, (width, height), folder)

    with output_folder(folder, OUTPUTS, force) as staging:
        with (
            (staging / "frames.csv").open("w", newline="") as table,
            BagWriter(staging / "bag", packed=storage.pictures != "raw") as writer,
        ):
            result_bag = ResultBag(writer, storage, model_id(model), filtered)
            outputs = _Outputs(recording, table, result_bag)
            _write_behind(chain([first], results), outputs.add)
            withheld = filtered.finish(writer) if filtered else []

        health, warnings = split_health(monitor.health())
        warnings = recording.warnings() + warnings + outputs.unjudged() + outputs.mismatched()
        warnings += withheld
        sections = {
            "Recording": recording_facts(recording) | {"Image size": f"{width}x{height}"},
            "Model": model_facts(model),
            "This run": health,
        }
        chart = outputs.report.write(
            staging / "report.html",
            title="/".join(recording.bag.path.resolve().parts[1:][-2:]),
            threshold=first.residual.calibration.threshold,
            sections=sections,
            notes=warnings + outputs.command_notes(),
        )
    events = [(float(event.start_s), float(event.end_s)) for event in chart.events]
    shares = float(chart.known_share), float(chart.external_share)
    surprises, present_share = outputs.report.surprises, float(chart.present_share)
    return Summary(chart.frames, *shares, events, surprises, warnings, present_share)


class _Outputs:
    def __init__(self, recording: Recording, table: TextIO, bag: ResultBag) -> None:
        self.report = Report(recording.bag.duration_s)
        self._recording, self._bag = recording, bag
        self._table = csv.writer(table, lineterminator="\n")
        self._table.writerow(COLUMNS)
        self._previous: Frame | None = None
        self._start_ns = self._elapsed_ns = 0
        self._reasons: Counter[str] = Counter()
        self._mismatched = 0
        self._commanded: Counter[Commanded] = Counter()

    def add(self, result: FrameResult) -> None:
        frame, agency = result.frame, result.agency
        if self._previous is None:
            self._start_ns = max(frame.time_ns, 0)
        else:
            self._elapsed_ns += _step_ns(self._previous, frame)
        self._previous = frame
        self._reasons[agency.reason] += 1
        self._mismatched += agency.cause == "mismatch"
        if agency.known:
            self._commanded[result.prediction.commanded] += 1
        scores = float(agency.prediction_error), float(agency.external_score)
        flags = int(agency.external), int(agency.known)
        why = agency.cause, int(agency.present), NOT_PLAIN.sub("", agency.reason)
        self._table.writerow((frame.time_ns, *scores, *flags, f"{result.compute_ms:.3f}", *why))
        masks = result.self_mask, result.external_mask, result.held_mask, result.presence_mask
        overlay = draw_overlay(
            frame.image, result.residual.cells, masks, result.objects, agency.cause
        )
        self._bag.add(result, overlay, self._recording.frame_id, self._start_ns + self._elapsed_ns)
        time_s = self._elapsed_ns / SECOND_NS
        panels = frame.image, overlay, result.enhanced
        self.report.add(time_s, agency, panels, is_holding(result.held_mask))
        for surprise in result.objects.surprises:
            self.report.add_surprise(time_s, surprise.description)

    def unjudged(self) -> list[str]:
        frames = self._reasons.total()
        return [
            f"Could not judge {count} of {frames} frames: {reason.rstrip('.')}."
            for reason, count in self._reasons.most_common()
            if reason and count >= NOTEWORTHY_SHARE * frames
        ]

    def mismatched(self) -> list[str]:
        frames = self._reasons.total()
        if self._mismatched < NOTEWORTHY_SHARE * frames:
            return []
        return [f"In {self._mismatched} of {frames} frames {MISMATCH}"]

    def command_notes(self) -> list[str]:
        unknown, judged = self._commanded[Commanded.UNKNOWN], self._commanded.total()
        consequence = "so measured movement stood in: an arm pushed by hand counts as self."
        notes = []
        if not self._recording.commands:
            notes.append(f"The recording has no commands, {consequence}")
        elif unknown:
            notes.append(f"No command covers {unknown} of {judged} judged frames, {consequence}")
        if pushed := self._commanded[Commanded.NO]:
            notes.append(f"In {pushed} frames the joints moved in a way that was not commanded.")
        return notes


def _step_ns(previous: Frame, frame: Frame) -> int:
    """Time between frames for playback, which runs on where the stamps loop or jump."""
    stamped_ns = frame.time_ns - previous.time_ns
    if 0 < stamped_ns < LONGEST_PAUSE_NS:
        return stamped_ns
    return min(max(frame.received_ns - previous.received_ns, 1), LONGEST_PAUSE_NS)


def _write_behind(results: Iterable[FrameResult], write: Callable[[FrameResult], None]) -> None:
    """Decode and compute on this thread while another encodes; the two take about as long."""
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as pool, threadpool_limits(1):
        for result in results:
            pending.append(pool.submit(write, result))
            if len(pending) > FRAMES_IN_FLIGHT:
                pending.popleft().result()
        for future in pending:
            future.result()
