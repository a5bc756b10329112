"""The refiner on tiles, against the network that was trained."""

from pathlib import Path

import numpy as np
import pytest
import torch

from selfsense_ros.core.body.learned.inference.glimpse import FEATURES
from selfsense_ros.core.body.learned.inference.refiner import Refiner
from selfsense_ros.core.body.learned.inference.tiles import TILE, Tiles
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.training.refiner_fit import TrainableRefiner, as_input
from selfsense_ros.io.model_file import load_model
from support.pictures import SHAPE

STORED = Path(__file__).parents[1] / "data/format-1-body-learned.model"


@pytest.mark.parametrize(
    "window", [np.s_[0:120, 0:160], np.s_[16:56, 104:160], np.s_[112:120, 0:8]], ids=str
)
def test_a_window_of_tiles_gives_what_torch_gives_for_that_crop(window):
    weights = SelfModel.stored_in(load_model(STORED)).refiner
    features = np.random.default_rng(0).integers(100, 156, (*SHAPE, FEATURES), np.uint8)
    wanted = np.zeros(SHAPE, np.uint8)
    wanted[window] = 255
    tiles = Tiles(wanted)
    chances = Refiner(weights).chances(tiles.cut(features).reshape(-1, TILE, TILE, FEATURES), tiles)
    body, external = np.zeros(SHAPE), np.zeros((60, 80))
    tiles.paste(chances[0], body)
    tiles.paste(chances[1], external)

    net = TrainableRefiner()
    net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    trained = net(as_input(features[window][None])).sigmoid().permute(0, 3, 1, 2).detach()
    assert np.allclose(body[window], torch.pixel_shuffle(trained[:, :4], 2)[0, 0], atol=1e-4)
    assert np.allclose(external[wanted[::2, ::2] > 0], trained[0, 4].ravel(), atol=1e-4)
    assert not body[wanted == 0].any()


def test_one_pixel_chooses_its_tile_alone():
    wanted = np.zeros(SHAPE, np.uint8)
    wanted[[7, 64], [8, 159]] = 255
    places = np.arange(wanted.size).reshape(SHAPE)
    assert np.array_equal(
        Tiles(wanted).cut(places), [places[:8, 8:16].ravel(), places[64:72, 152:].ravel()]
    )
