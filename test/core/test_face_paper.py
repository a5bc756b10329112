"""The paper's method: Algorithm 1 on its own, and the GAN's training."""

import numpy as np
import pytest
from torch import nn

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.face import dataset, dataset_builder
from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.paper import learning, training
from selfsense_ros.core.face.paper.cgan import Discriminator, Generator, Shape
from selfsense_ros.core.face.paper.inference import Inference
from selfsense_ros.core.face.settings import FaceLearningSettings
from support.cartoon_face import Cartoon


def converges(relate, seed):
    rng, inference = np.random.default_rng(seed), Inference()
    return any(inference.step(v_s, relate(v_s, rng)).converged for v_s in rng.uniform(5, 25, 15))


@pytest.mark.parametrize(
    ("relate", "least", "most"),
    [
        (lambda v_s, rng: 1.3 * v_s + rng.normal(0, 1), 17, 20),
        (lambda v_s, rng: rng.uniform(5, 25), 0, 1),
        (lambda v_s, rng: rng.normal(2, 0.02), 17, 20),
    ],
    ids=["mirror", "stranger", "a photograph converges too"],
)
def test_algorithm_1(relate, least, most):
    assert least <= sum(converges(relate, seed) for seed in range(20)) <= most


def test_each_side_has_four_layers():
    shape = Shape(64, 48, 4, 6)
    for network, kind in (
        (Generator(shape), nn.ConvTranspose2d),
        (Discriminator(shape), nn.Conv2d),
    ):
        assert sum(isinstance(layer, kind) for layer in network.modules()) == 4


def learn(expressions=24, seed=0, **settings):
    settings = FaceLearningSettings(method="paper", threads=1, **settings)
    return learn_face(Cartoon(fps=5).record(expressions, seed), settings)


def test_resumed_training_ends_as_unbroken_training_does(tmp_path):
    checkpoint = str(tmp_path / "gan")
    early = learn(gan_steps=2, checkpoint=checkpoint)
    resumed, unbroken = learn(gan_steps=4, checkpoint=checkpoint), learn(gan_steps=4)
    name = "generator.layers.3.weight"
    assert resumed.arrays[name] == pytest.approx(unbroken.arrays[name], abs=1e-6)
    assert early.arrays[name] != pytest.approx(unbroken.arrays[name], abs=1e-6)
    with pytest.raises(SelfsenseError, match="another checkpoint"):
        learn(seed=1, gan_steps=5, checkpoint=checkpoint)


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("my notes")
    with pytest.raises(SelfsenseError, match="another checkpoint"):
        learn(gan_steps=1, checkpoint=str(notes))
    assert notes.read_text() == "my notes"


def test_the_papers_size_streams_what_does_not_fit_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset_builder, "MAX_FRAMES", 220)
    monkeypatch.setattr(dataset, "MOST_EXPRESSIONS", 24)
    monkeypatch.setattr(training, "BATCH", 2)
    monkeypatch.setitem(learning.SHAPES, "paper", (*learning.SHAPES["paper"][:2], 2))
    model = learn(50, gan_size="paper", gan_steps=1, checkpoint=str(tmp_path / "gan"))
    assert model.arrays["shape"][:2].tolist() == [320, 240]
    assert 45 <= model.quality["expressions"] <= 50
