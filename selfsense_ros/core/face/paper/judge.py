"""The paper's mirror test: V_e and V_s (Equations 2 and 3) on the face region, then Algorithm 1."""

from dataclasses import asdict, replace

import cv2
import numpy as np
import torch

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.face.expressions import Expression
from selfsense_ros.core.face.paper.cgan import Generator, Shape, imagine
from selfsense_ros.core.face.paper.inference import Inference
from selfsense_ros.core.face.paper.locator import locate
from selfsense_ros.core.mirror.pictures import cut
from selfsense_ros.core.mirror.results import SHOWN, Recognition
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.model import Model

EXPRESSIONS = 15


class PaperJudge:
    def __init__(self, model: Model, settings: MirrorTestSettings) -> None:
        self._shape = Shape(*model.arrays["shape"].tolist())
        self._head, self._share = model.arrays["head"], float(model.arrays["shares"][0])
        self._generator = Generator(self._shape).eval()
        names = self._generator.state_dict()
        weights = {name: torch.tensor(model.arrays[f"generator.{name}"]) for name in names}
        self._generator.load_state_dict(weights)
        self._rng = torch.Generator().manual_seed(0)
        self._recognised: Recognition | None
        self.lapse()

    def step(self, expression: Expression) -> Recognition:
        ends = expression.before, expression.after
        imagined = imagine(self._generator, np.stack([end.pose for end in ends]), self._rng)
        heads = [np.dstack([face, self._head]) for face in imagined]
        place = locate([end.image for end in ends], heads, self._share)
        seen = [cut(end.image, place, self._shape.size) for end in ends]
        iteration = self._inference.step(_variation(*imagined), _variation(*seen))
        self._count += 1

        if iteration.converged and not self._recognised:
            reason = "The change that I see converges on the change that I imagine."
            self._recognised = Recognition("self", iteration.p_self, reason)
        waiting = Recognition(
            "undecided" if self._count < EXPRESSIONS else "other",
            iteration.p_self,
            f"The error has not converged on zero in {self._count} expressions.",
        )
        return replace(
            self._recognised or waiting,
            seen=cut(expression.after.image, place, SHOWN),
            imagined=cv2.resize(imagined[1], SHOWN),
            figures=asdict(iteration),
        )

    def lapse(self) -> None:
        self._inference = Inference()
        self._count = 0
        self._recognised = None


def _variation(before: Array, after: Array) -> float:
    """The Euclidean distance between two normalised images."""
    return cv2.norm(after, before) / 127.5


open_judge = PaperJudge
