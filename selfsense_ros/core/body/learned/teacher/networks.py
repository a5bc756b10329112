"""The two pretrained networks: DINOv2 says what a patch looks like, and SAM 2 outlines things."""

import math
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
MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)


class Networks:
    def __init__(self, folder: str = "") -> None:
        """`folder` holds the weights. If it is empty, they come from the Hugging Face hub."""
        dino, sam = (weights_folder(name, folder) for name in (DINO, SAM))
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        config: Any = Sam2Config.from_pretrained(sam)
        config.prompt_encoder_config.image_size = SAM_SIDE
        config.vision_config.backbone_feature_sizes = [[SAM_SIDE // n] * 2 for n in (4, 8, 16)]
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._dino: Any = Dinov2Model.from_pretrained(dino, use_safetensors=True)
        self._sam: Any = Sam2Model.from_pretrained(sam, config=config, use_safetensors=True)
        self._dino.to(self._device)
        self._sam.to(self._device)

    @torch.inference_mode()
    def describe(self, image: Image) -> Array:
        """float32 (rows, columns, 384): features of unit length."""
        height, width = image.shape[:2]
        rows = round(math.sqrt(PATCHES * height / width))
        columns = round(PATCHES / rows)
        tokens = self._dino(self._pixels(image, PATCH * columns, PATCH * rows)).last_hidden_state
        features = torch.nn.functional.normalize(tokens[0, 1:], dim=1)
        return features.reshape(rows, columns, -1).cpu().numpy()

    @torch.inference_mode()
    def embed(self, image: Image) -> Any:
        return self._sam.get_image_embeddings(self._pixels(image, SAM_SIDE, SAM_SIDE))

    @torch.inference_mode()
    def segment(self, embedding: Any, points: Array, labels: Array, guess: Array) -> Array:
        """The log-odds of the thing that is clicked on, on a square raster like that of `guess`.

        `points` is (clicks, 2), in shares of the picture's sides. A label is 1 for a click on the
        thing and 0 for one beside it. `guess` is rough log-odds, `RASTER` wide and high.
        """
        found = self._sam(
            image_embeddings=embedding,
            input_points=self._tensor(SAM_SIDE * points.astype(np.float32) - 0.5)[None, None],
            input_labels=self._tensor(labels.astype(np.int64))[None, None],
            input_masks=self._tensor(guess.astype(np.float32))[None, None],
            multimask_output=False,
        )
        return found.pred_masks[0, 0, 0].cpu().numpy()

    @torch.inference_mode()
    def parts(self, embedding: Any, points: Array) -> tuple[Array, Array]:
        """For each point, the log-odds of three things that hold it, and SAM's trust in each."""
        found = self._sam(
            image_embeddings=embedding,
            input_points=self._tensor(SAM_SIDE * points.astype(np.float32) - 0.5)[None, :, None],
        )
        masks, trust = found.pred_masks[0].flatten(0, 1), found.iou_scores.flatten()
        return masks.cpu().numpy(), trust.cpu().numpy()

    def _pixels(self, image: Image, width: int, height: int) -> torch.Tensor:
        method = cv2.INTER_AREA if image.shape[1] > width else cv2.INTER_CUBIC
        colours = cv2.resize(image, (width, height), interpolation=method)[..., ::-1]
        return self._tensor((colours - MEAN) / DEVIATION).permute(2, 0, 1)[None]

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)
