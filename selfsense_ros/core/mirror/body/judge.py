"""One step of the body's mirror test: weigh a gesture, find the figure, and conclude."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Mask
from selfsense_ros.core.mirror.body.figure import Partner, find_partners, outline, rim
from selfsense_ros.core.mirror.body.following import LEAST_PIXELS, Following, find_following
from selfsense_ros.core.mirror.body.gestures import Gesture
from selfsense_ros.core.mirror.body.marks import Mark, Unmarked
from selfsense_ros.core.mirror.evidence import ErrorBudget, SequentialTest
from selfsense_ros.core.mirror.results import NO_MOTION, Recognition, Verdict
from selfsense_ros.core.mirror.settings import BodyMirrorSettings

KEPT_GESTURES = 12
LEAST_CHANCE = 0.3
"""Makes a picture that fits no choice count against."""
SURPRISE, SETBACK = -1.5, 0.45
"""A loss that withdraws a verdict, and the share of the evidence that must then be won again."""
SIDE_LOG_ODDS = 3.0
MARKED_TRUNK = 1.4
"""The outline may miss a head, so a mark on this much of the trunk is on the robot too."""
OUTLINE_COLOUR = (90, 220, 40)


class BodyJudge:
    def __init__(self, settings: BodyMirrorSettings) -> None:
        self._settings, self._budget = settings, ErrorBudget()
        self._evidence = SequentialTest(settings.error_rate)
        self._gestures: deque[Gesture] = deque(maxlen=KEPT_GESTURES)
        self.lapse()

    def lapse(self) -> None:
        """Withdraw the verdict and forget the scene, without starting a new test."""
        self._unmarked: Unmarked | None = None
        self._look_anew()

    def _look_anew(self) -> None:
        self._budget.refund(self._evidence.e_value)
        self._evidence = SequentialTest(self._settings.error_rate)
        self._gestures.clear()
        self._following: Following | None = None
        self._was_accepted = False
        self._verdict: Verdict = "undecided"
        self.mark: Mark | None = None

    def step(self, gesture: Gesture, joint_names: Sequence[str]) -> Recognition:
        self._weigh(gesture)
        # What is left of the e-value then pays for a fresh look at whoever is there now.
        if self._was_accepted and not self._evidence.accepts("self"):
            self._look_anew()
        self._was_accepted |= self._evidence.accepts("undecided")
        self._gestures.append(gesture)
        following = self._following = find_following(self._gestures)
        left_group = self._left_group(joint_names)
        partners = find_partners(following) if following else []
        partner = max(partners, key=lambda each: each.first_group == left_group, default=None)
        can_tell = left_group is not None
        if can_tell and partner and len(partner.limbs) == 2:
            self._evidence.weigh_side(SIDE_LOG_ODDS * (-1) ** (partner.first_group != left_group))
        self._verdict, reason = self._decide(can_tell)
        p_self = self._evidence.p_self(self._verdict, can_tell)
        figures = {"e_value": self._evidence.e_value}
        return self._show(Recognition(self._verdict, p_self, reason, figures=figures), partner)

    def _weigh(self, gesture: Gesture) -> None:
        """The pixels that are read were chosen before this gesture was."""
        following = self._following
        if not following or not following.pixels.any():
            return
        if (choice := following.choice(gesture)) is not None:
            likelihoods = following.likelihoods(gesture.changed)
            chance = np.full((1, 1, 1), max(likelihoods.mean(), LEAST_CHANCE))
            capital = self._budget.draw(gesture.after.time_s)
            self._evidence.update(capital, likelihoods[None, [choice]], chance)
            if self._was_accepted and self._evidence.gains[0] < SURPRISE:
                self._evidence.cap(-SETBACK * self._evidence.needed)

    def _left_group(self, joint_names: Sequence[str]) -> int | None:
        if self._following is None:
            return None
        has_left = self._following.groups @ np.isin(joint_names, self._settings.left_arm)
        return int(has_left.argmax()) if has_left.sum() == 1 else None

    def _decide(self, can_tell: bool) -> tuple[Verdict, str]:
        evidence, following, standing = self._evidence, self._following, self._verdict
        if following is None:
            return "undecided", "I have yet to move two groups of joints apart, as gestures do."
        if sum(each.changed.sum() for each in list(self._gestures)[-2:]) < LEAST_PIXELS:
            return "undecided", NO_MOTION
        if not following.pixels.any():
            if following.at_edge:
                return "undecided", (
                    "What follows me reaches the picture's edge, as my own arm would. "
                    "A reflection's moving parts must be wholly in view."
                )
            if len(self._gestures) >= KEPT_GESTURES // 2:
                return "other", "Its movements do not follow mine."
            return "undecided", "Something moves; I need more gestures."
        if evidence.e_value and evidence.rejects(standing).all():
            return "other", "Its movements do not follow mine."
        if evidence.gains[0] < SURPRISE:
            return "undecided", "Its last gesture was not mine."
        if not evidence.accepts(standing):
            return "undecided", "The evidence is not yet enough either way."
        verdict = evidence.mirror_or_twin(standing, can_tell)
        if verdict == "self" and not can_tell:
            return verdict, (
                "It moves as I do, when I do. No left arm of mine moves alone, "
                "so I can't tell a mirror from a twin with the same commands."
            )
        return verdict, {
            "self": "It moves as I do, when I do, and my left arm is on my left.",
            "twin": "It moves as I do, but unlike a mirror it has my left arm on my right.",
            "undecided": "It is me or my twin; a sight of both arms would tell.",
        }[verdict]

    def _show(self, result: Recognition, partner: Partner | None) -> Recognition:
        frame = self._gestures[-1].after
        result, self.mark = replace(result, seen=frame.image.copy()), None
        if result.verdict in ("twin", "other"):
            self._unmarked = None
        if result.verdict != "self" or partner is None:
            return result
        mask = outline(frame.image, partner)
        body = (mask > 0) | partner.trunk(mask.shape, MARKED_TRUNK)
        images = [gesture.after.image for gesture in self._gestures]
        self._unmarked = self._unmarked or Unmarked(images, body, rim(frame.image, partner))
        self.mark = self._unmarked.find_mark(list(self._gestures))
        result = replace(result, reflection_mask=frame.enlarged(mask))
        _draw_round(np.asarray(result.seen), mask, OUTLINE_COLOUR)
        if self.mark is None or not self.mark.on_me:
            return result
        return replace(
            result,
            seen_mark=self.mark.mask,
            mark_mask=frame.enlarged(self.mark.mask),
            reason=f"{result.reason} There is a mark on me.",
        )


def _draw_round(image: Array, mask: Mask, colour: tuple[int, int, int]) -> None:
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(image, outlines, -1, colour)
