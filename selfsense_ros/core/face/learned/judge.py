"""One step of the learned mirror test: find the faces, read them, weigh, and conclude."""

from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.face.expressions import Expression
from selfsense_ros.core.face.learned import marks
from selfsense_ros.core.face.learned.appearance import AppearanceModel
from selfsense_ros.core.face.learned.partner import SURPRISE, FacePartner
from selfsense_ros.core.face.learned.tracking import FaceObservation, FaceTracker
from selfsense_ros.core.mirror.evidence import MIRROR, ErrorBudget
from selfsense_ros.core.mirror.pictures import cut, paste
from selfsense_ros.core.mirror.results import SHOWN, Recognition, foremost
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.mirror.synchronizer import PosedFrame
from selfsense_ros.core.model import Model

SAME_MARK_LEVELS = 60


class LearnedJudge:
    def __init__(self, model: Model, settings: MirrorTestSettings) -> None:
        self._model, self._settings = model, settings
        self._imagine, self._tracker = AppearanceModel(model.arrays), FaceTracker(model.arrays)
        self._budget = ErrorBudget()
        self._partners: dict[int, FacePartner] = {}
        self._searching = True

    def step(self, expression: Expression) -> Recognition:
        faces = self._tracker.step(expression.before, expression.frames, self._searching)
        self._weigh(expression, faces)
        results = {number: self._partners[number].conclude() for number in faces}
        number = foremost(results)
        self._searching = results[number].verdict != "self"
        return self._show(results[number], self._partners[number], faces[number], expression.after)

    def lapse(self) -> None:
        for number in list(self._partners):
            self._drop(number)

    def _weigh(self, expression: Expression, faces: dict[int, FaceObservation]) -> None:
        for number, partner in list(self._partners.items()):
            if number in faces and not faces[number].moved:
                partner.pause(expression)
            if number not in faces or partner.is_gone:
                self._drop(number)
        for number in faces.keys() - self._partners.keys():
            self._partners[number] = FacePartner(self._model, self._settings)
        moving = [number for number, face in faces.items() if face.moved]
        capital = self._budget.draw(expression.after.time_s) if moving else 0.0
        for number in moving:
            self._partners[number].weigh(capital / len(moving), expression, faces[number])

    def _drop(self, number: int) -> None:
        self._budget.refund(self._partners.pop(number).evidence.e_value)

    def _show(
        self, result: Recognition, partner: FacePartner, face: FaceObservation, frame: PosedFrame
    ) -> Recognition:
        """A mark counts once the face is known to be mine, and has looked alike 3 times of 4."""
        seen = cut(frame.image, face.place, SHOWN)
        imagined = cv2.resize(self._imagine(frame.pose), SHOWN)
        result = replace(result, seen=seen, imagined=np.ascontiguousarray(imagined[..., :3]))
        if result.verdict == "other" or not face.moved or partner.evidence.gains[MIRROR] < SURPRISE:
            return result
        found = marks.find_marks(seen, imagined)
        colour = seen[found > 0].mean(axis=0) if found.any() else np.full(3, np.nan)
        partner.mark_colours.append(colour)
        alike = np.linalg.norm(np.array(partner.mark_colours) - colour, axis=1) < SAME_MARK_LEVELS
        if result.verdict != "self" or alike.sum() < 3:
            return result
        return replace(
            result,
            seen_mark=found,
            mark_mask=frame.enlarged(paste(found, face.place, frame.image.shape)),
            reason=f"{result.reason} There is a mark on my face.",
        )


open_judge = LearnedJudge
