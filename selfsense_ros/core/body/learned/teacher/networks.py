"""The two pretrained networks: DINOv2 says what a patch looks like, and SAM 2 outlines things."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Dinov2Model, Sam2Config, Sam2Model
from transformers.utils import logging

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.learned.teacher.weights import DINO, SAM, weights_folder

PATCH, PATCHES = 14, 700
SAM_SIDE = 448
"""Two of its attention windows, so that nothing is padded."""
RASTER = SAM_SIDE // 4
PROMPTS_AT_ONCE = 2
"""SAM copies the picture's embedding for each."""
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)

logging.set_verbosity_error()
logging.disable_progress_bar()


class Dino:
    def __init__(self, folder: str) -> None:
        """`folder` holds the weights. If it is empty, they come from the Hugging Face hub."""
        self._network = _load(Dinov2Model, weights_folder(DINO, folder))

    @torch.inference_mode()
    def describe(self, image: Image) -> Array:
        """float32 (rows, columns, 384): features of unit length."""
        height, width = image.shape[:2]
        rows = round(math.sqrt(PATCHES * height / width))
        columns = round(PATCHES / rows)
        tokens = self._network(_pixels(image, PATCH * columns, PATCH * rows)).last_hidden_state
        features = torch.nn.functional.normalize(tokens[0, 1:], dim=1)
        return features.reshape(rows, columns, -1).cpu().numpy()


class Sam:
    def __init__(self, folder: str) -> None:
        weights = weights_folder(SAM, folder)
        config: Any = Sam2Config.from_pretrained(weights)
        config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // n] * 2 for n in (4, 8, 16)]
        self._network = _load(Sam2Model, weights, config=config)

    @torch.inference_mode()
    def embed(self, image: Image) -> Any:
        return self._network.get_image_embeddings(_pixels(image, SAM_SIDE, SAM_SIDE))

    @torch.inference_mode()
    def segment(self, embedding: Any, points: Array, labels: Array, guess: Array) -> Array:
        """The log-odds of the thing that is clicked on, on a square raster like that of `guess`.

        `points` is (clicks, 2), in shares of the picture's sides. A label is 1 for a click on the
        thing and 0 for one beside it. `guess` is rough log-odds, `RASTER` wide and high.
        """
        found = self._network(
            image_embeddings=embedding,
            input_points=_points(points)[None, None],
            input_labels=_tensor(labels.astype(np.int64))[None, None],
            input_masks=_tensor(guess.astype(np.float32))[None, None],
            multimask_output=False,
        )
        return found.pred_masks[0, 0, 0].cpu().numpy()

    @torch.inference_mode()
    def parts(self, embedding: Any, points: Array) -> tuple[Array, Array]:
        """For each point, the log-odds of three things that hold it, and SAM's trust in each."""
        found = [
            self._network(image_embeddings=embedding, input_points=some[None, :, None])
            for some in _points(points).split(PROMPTS_AT_ONCE)
        ]
        masks = torch.cat([each.pred_masks[0].flatten(0, 1) for each in found])
        trust = torch.cat([each.iou_scores.flatten() for each in found])
        return masks.cpu().numpy(), trust.cpu().numpy()


def _load(kind: Any, weights: Path, **options: Any) -> Any:
    return kind.from_pretrained(weights, use_safetensors=True, **options).to(DEVICE)


def _pixels(image: Image, width: int, height: int) -> torch.Tensor:
    method = cv2.INTER_AREA if image.shape[1] > width else cv2.INTER_CUBIC
    colours = cv2.resize(image, (width, height), interpolation=method)[..., ::-1]
    return _tensor((colours - MEAN) / DEVIATION).permute(2, 0, 1)[None]


def _points(shares: Array) -> torch.Tensor:
    return _tensor(SAM_SIDE * shares.astype(np.float32) - 0.5)


def _tensor(array: Array) -> torch.Tensor:
    return torch.from_numpy(array).to(DEVICE)
