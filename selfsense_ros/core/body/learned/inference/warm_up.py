"""Has the kernels compiled, or read from their cache, before a live frame must wait for it."""

import numpy as np

from selfsense_ros.core.body.learned.inference.drawing import outlined
from selfsense_ros.core.body.learned.inference.measures import Layers, measure, sources_of
from selfsense_ros.core.body.learned.inference.pictures import Pictures
from selfsense_ros.core.body.learned.inference.segmenter import Segmenter
from selfsense_ros.core.body.learned.predictor import LearnedPredictor
from selfsense_ros.core.body.learned.self_model import SelfModel


def warm_up(model: SelfModel) -> None:
    pose, segmenter = np.zeros(len(model.familiarity.scale)), Segmenter(model)
    image, mask = np.zeros((*segmenter.zone.shape, 3), np.uint8), segmenter.zone
    seen = segmenter.step(image, LearnedPredictor(model).expect(pose, pose), 0.0)
    pictures = Pictures(image, seen, segmenter.aligner.scene, model.palette)
    outlined(mask, image, image)
    pictures.enhanced()
    labels, floats = np.zeros(mask.shape, np.int32), mask.astype(np.float32)
    layers = Layers(mask, image, image, mask, mask, mask, mask, floats, floats, mask, image, mask)
    measure(layers, labels, 1, labels, 0, 0.0)
    sources_of(layers, ~mask, labels, 0.0)
