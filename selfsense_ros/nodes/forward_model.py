"""The second body stage as a node, which also learns the model."""

from functools import partial
from typing import Any

import numpy as np

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.learned.dataset import check_extensible
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.body.results import Commanded, Prediction
from selfsense_ros.core.body.settings import BodyLearningSettings, CommandSettings, PairingSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Command, JointSample
from selfsense_ros.io.body_messages import result_message, to_motion_grid
from selfsense_ros.io.messages import live_message, to_command, to_joint_sample, to_setpoint
from selfsense_ros.io.model_file import model_id
from selfsense_ros.nodes import controller_state
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.learning import learner
from selfsense_ros.nodes.learning.early_teacher import EarlyTeacher
from selfsense_ros.nodes.learning.learning_job import Learn
from selfsense_ros.nodes.topics import (
    IMAGE,
    JOINT_STATES,
    JOINT_TRAJECTORY,
    MOTION_GRID,
    PREDICTION,
)

RELEASE_PERIOD_S = 0.25
TEACHER_PERIOD_S = 1.0


class ForwardModelNode(SelfsenseNode):
    """Pairs each frame with the joints and predicts what it shows. Reads `image` only to learn."""

    groups = (
        learner.ModelSettings,
        learner.JointChoice,
        BodyLearningSettings,
        PairingSettings,
        CommandSettings,
    )
    writable = learner.WRITABLE
    takes = (
        JOINT_STATES,
        JOINT_TRAJECTORY,
        controller_state.TOPIC,
        MOTION_GRID,
        IMAGE,
        *learner.TAKES,
    )
    gives = (PREDICTION, *learner.GIVES)
    serves = learner.SERVES | {
        "~/extend": "Adds what has been gathered to the model in use. If nothing is being "
        "gathered, starts gathering."
    }

    def __init__(self, **options: Any) -> None:
        super().__init__("forward_model", **options)
        self._forward_model: ForwardModel | None = None
        self._builder = DatasetBuilder()
        self._teacher = EarlyTeacher(self._builder, self.settings(BodyLearningSettings))
        self._model_id = self._frame_id = ""
        self.subscribe(JOINT_STATES, lambda msg: self._add(to_joint_sample(msg, self.now_ns())))
        self.subscribe(
            JOINT_TRAJECTORY, lambda msg: self._add(to_command(msg, self.now_ns())), required=False
        )
        if controller_state.IS_READABLE:
            self.subscribe(
                controller_state.TOPIC,
                lambda msg: self._add(to_setpoint(msg, self.now_ns())),
                required=False,
            )
        self.subscribe(MOTION_GRID, self._on_grid)
        self.every(RELEASE_PERIOD_S, self._release)
        self.every(TEACHER_PERIOD_S, self._teach)
        self.serve("~/extend", self._extend)
        self.learner = learner.Learner(self, self, "body")
        self.learner.start()

    def start_gathering(self) -> None:
        self._gather_into(DatasetBuilder(self.settings(learner.JointChoice).joint_names))
        self.subscribe(IMAGE, self._on_image)

    def gathered_s(self) -> float:
        return self._builder.duration_s

    def learning_task(self, base: Model | None = None) -> Learn:
        settings, taught = self.settings(BodyLearningSettings), self._teacher.finish()
        return partial(learn_body, self._builder, settings, base=base, taught=taught)

    def use(self, model: Model) -> None:
        self._forward_model = ForwardModel(
            model, self.settings(PairingSettings), self.settings(CommandSettings)
        )
        self._model_id = model_id(model)
        self._gather_into(DatasetBuilder())
        self.unsubscribe(IMAGE)

    def health(self) -> dict[str, str]:
        stage = self._forward_model or self._builder
        learning = self._teacher.health() | self.learner.health()
        return stage.health() | learning | controller_state.health(self)

    def destroy_node(self) -> None:
        self.learner.close()
        self._teacher.finish()
        super().destroy_node()

    def _gather_into(self, builder: DatasetBuilder) -> None:
        self._teacher.finish()
        self._builder = builder
        self._teacher = EarlyTeacher(builder, self.settings(BodyLearningSettings))

    def _teach(self) -> None:
        if self.learner.gathering:
            self._teacher.poll()

    def _extend(self) -> str:
        if (model := self.learner.model) is None:
            raise SelfsenseError("There is no model to extend; call `learn`.")
        check_extensible(model)
        return self.learner.learn(partial(self.learning_task, model))

    def _on_image(self, message: Any) -> None:
        if self.learner.gathering:
            self._builder.add(self.to_frame(message))

    def _add(self, sample: JointSample | Command) -> None:
        if self._forward_model:
            self._forward_model.add(sample)
            self._release()
        if self.learner.gathering:
            self._builder.add(sample)

    def _on_grid(self, message: Any) -> None:
        grid = to_motion_grid(message)
        self._frame_id = message.header.frame_id
        if self._forward_model:
            self._forward_model.add(grid)
            self._release()
        else:
            reason, none = f"no model yet ({self.learner.state})", np.empty(0)
            self._give(
                Prediction(grid.stamp_ns, False, reason, 0.0, none, none, Commanded.UNKNOWN, None)
            )

    def _release(self) -> None:
        if self._forward_model:
            for prediction in self._forward_model.take_ready(self.now_ns()):
                self._give(prediction)

    def _give(self, prediction: Prediction) -> None:
        message = result_message(live_message, prediction, self._frame_id, self._model_id)
        self.publish(PREDICTION, message)


NODE = ForwardModelNode
