"""The body's mirror test: samples in, a conclusion after each gesture out, and the touch."""

from collections.abc import Iterable, Iterator, Mapping

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.mirror.body.gestures import GestureFinder
from selfsense_ros.core.mirror.body.judge import BodyJudge
from selfsense_ros.core.mirror.results import STALE_S, Recognition
from selfsense_ros.core.mirror.settings import BodyMirrorSettings, TouchSettings
from selfsense_ros.core.mirror.synchronizer import PosedFrame, Synchronizer
from selfsense_ros.core.mirror.touch.reach import Arm, Reach
from selfsense_ros.core.streams.samples import Sample

WIDEST = 420
NOT_STARTED = Recognition("undecided", 0.0, "I have made no gesture to judge by.")


class BodyMirrorTest:
    def __init__(self, settings: BodyMirrorSettings = BodyMirrorSettings()) -> None:
        self.synchronizer = Synchronizer((), settings.camera_lag_s, WIDEST)
        self._settings = settings
        self._latest: PosedFrame | None = None
        self._judged_s = 0.0
        self._arms: list[Arm] = []
        self.conclusion = NOT_STARTED
        self.reach: Reach | None = None
        self.restart()

    def restart(self) -> None:
        """Start a new test, with a new error budget. It also forgets where its hands appear."""
        self._judge = BodyJudge(self._settings)
        self._lapse()

    @property
    def is_reaching(self) -> bool:
        return self.reach is not None and not self.reach.finished

    def add(self, sample: Sample) -> list[Recognition]:
        return self._look(self.synchronizer.add(sample))

    def run(self, samples: Iterable[Sample]) -> Iterator[Recognition]:
        """A whole recording. `conclusion` is then the verdict that stands at its end."""
        for sample in samples:
            yield from self.add(sample)
        yield from self._look(self.synchronizer.flush())
        self._check_names(self._settings.left_arm)

    def touch(
        self, ranges: Mapping[str, tuple[float, float]], settings: TouchSettings = TouchSettings()
    ) -> Reach:
        """Begin to reach for the mark, or say why not. The verdict stands until it has finished."""
        mark, frame = self._judge.mark, self._latest
        if self.is_reaching:
            raise SelfsenseError("I am already reaching.")
        if self.conclusion.verdict != "self" or frame is None:
            raise SelfsenseError(f"The figure is not known to be me. {self.conclusion.reason}")
        if mark is None:
            raise SelfsenseError("I see no mark. Put it on after I have recognised myself.")
        if not mark.on_me:
            raise SelfsenseError("The mark that I see is not on me.")
        if mark.on_rim:
            raise SelfsenseError("The mark is where my body curves away, out of my reach.")
        arms = [each for each in (self._settings.left_arm, self._settings.right_arm) if each]
        if not arms:
            raise SelfsenseError("I know of no hand: set `left_arm` or `right_arm`.")
        self._check_names(name for arm in arms for name in arm)
        names = self.synchronizer.joints.names
        self._arms = self._arms or [Arm(arm, ranges, names) for arm in arms]
        self.reach = Reach(self._arms, mark.centre, frame, self._settings.joint_noise, settings)
        return self.reach

    def _check_names(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self.synchronizer.joints.names]:
            raise SelfsenseError(f"The joint states have no {', '.join(unknown)}: check the names.")

    def _lapse(self) -> None:
        self._judge.lapse()
        self._finder = GestureFinder(self._settings.joint_noise)
        self._arms = []
        if self.reach:
            self.reach.give_up("The test was started anew.")
        self.conclusion, self._count = NOT_STARTED, 0

    def _look(self, frames: list[PosedFrame]) -> list[Recognition]:
        results = []
        for frame in frames:
            latest, self._latest = self._latest or frame, frame
            alike = (frame.size, len(frame.pose)) == (latest.size, len(latest.pose))
            if frame.after_loop:
                self.restart()
            if not alike or frame.time_s - self._judged_s > STALE_S:
                self._judged_s = frame.time_s
                self._lapse()
            if frame.after_gap:
                self._finder = GestureFinder(self._settings.joint_noise)
            if self.reach and self.is_reaching:
                self.reach.add(frame)
                self._finder, self._judged_s = (
                    GestureFinder(self._settings.joint_noise),
                    frame.time_s,
                )
            elif gesture := self._finder.add(frame):
                self._count, self._judged_s = self._count + 1, frame.time_s
                result = self._judge.step(gesture, self.synchronizer.joints.names)
                self.conclusion = result.following(self.conclusion, self._count, frame.stamp_ns)
                results.append(self.conclusion)
                if result.verdict in ("twin", "other"):
                    self._arms = []
        return results
