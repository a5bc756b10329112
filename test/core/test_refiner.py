"""The refiner on tiles, against the network that was trained."""

from pathlib import Path

import cv2
import numpy as np
import torch

from selfsense_ros.core.body.learned.inference.features import NetworkInput
from selfsense_ros.core.body.learned.inference.loads import foreign_colours
from selfsense_ros.core.body.learned.inference.refiner import Refiner, erase_lookalikes
from selfsense_ros.core.body.learned.inference.tiles import Tiles
from selfsense_ros.core.body.learned.self_model import SelfModel
from selfsense_ros.core.body.learned.training.refiner_fit import TrainableRefiner
from selfsense_ros.io.model_file import load_model
from support.pictures import SHAPE, texture

STORED = Path(__file__).parents[1] / "data/format-3-body-learned.model"
NOWHERE = np.zeros(SHAPE, np.uint8)
ARM = cv2.rectangle(NOWHERE.copy(), (40, 30, 30, 90), 255, -1)


def test_tiles_give_what_torch_gives():
    model = SelfModel.stored_in(load_model(STORED))
    picture, expected = np.where(ARM[..., None], np.uint8(230), texture(0)), ARM // 2 + 100
    inputs = NetworkInput(picture, texture(1), texture(0), NOWHERE, ARM, expected, picture, NOWHERE)
    body, moves = Refiner(model.refiner, model.palette).chances(inputs, ~NOWHERE)

    net = TrainableRefiner()
    net.load_state_dict({name: torch.tensor(array) for name, array in model.refiner.items()})
    trained = 255 * net(torch.from_numpy(inputs.features())).sigmoid().permute(0, 3, 1, 2).detach()
    assert np.ptp(body) > 100
    assert np.allclose(body, torch.pixel_shuffle(trained[:, :4], 2)[0, 0], atol=1)
    assert np.allclose(moves[::2, ::2], trained[0, 4], atol=1)


def test_one_pixel_chooses_its_tile_alone():
    wanted = NOWHERE.copy()
    wanted[[7, 64], [8, 159]] = 255
    assert Tiles(wanted).corners.tolist() == [[0, 8], [64, 152]]


def test_beyond_the_map_only_what_is_attached_is_body():
    attached = cv2.circle(ARM.copy(), (74, 60), 6, 255, -1)
    chance = cv2.circle(attached.copy(), (79, 90), 3, 255, -1)
    erase_lookalikes(chance, ARM)
    assert np.array_equal(chance, attached)


def test_a_sliver_of_another_colour_at_the_bodys_edge_is_a_load_and_a_shadow_is_not():
    scene, palette = np.full((240, 320, 3), (90, 130, 170), np.uint8), np.zeros((32,) * 3, np.uint8)
    palette[28, 28, 28] = 255
    detail = cv2.rectangle(scene.copy(), (80, 60, 60, 180), (230,) * 3, -1)
    detail[100:112, 138:141] = (40, 120, 40)
    detail[150:200, 140:160] //= 2
    found = foreign_colours(detail, np.ones(3, np.float32), scene, ARM, palette)
    assert cv2.boundingRect(found) == (138, 100, 3, 12)
