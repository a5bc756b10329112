"""Remakes the reference masks from the prompts beside them, with SAM 2.1.

A prompts file maps stamps to parts. Each part has a `box` (left, top, right, bottom), `on` points
and `off` points, in the camera's pixels, and may lack any of them. A mask is the union of its
parts, each cut to its box, less those marked `remove`.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Model

from selfsense_ros import api

WEIGHTS, SIDE = "facebook/sam2.1-hiera-tiny", 1024
MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
SPECK_PIXELS = 20
HERE = Path(__file__).parent


@torch.inference_mode()
def embed(sam, image):
    rgb = cv2.resize(image[..., ::-1], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    pixels = (np.float32(rgb) / 255 - MEAN) / DEVIATION
    return sam.get_image_embeddings(torch.from_numpy(pixels).permute(2, 0, 1)[None])


@torch.inference_mode()
def segment(sam, embeddings, size, part):
    scale = SIDE / torch.tensor(size)
    on, off = part.get("on", []), part.get("off", [])
    prompts = {}
    if on or off:
        prompts["input_points"] = (torch.tensor(on + off) * scale)[None, None]
        prompts["input_labels"] = torch.tensor([[[1] * len(on) + [0] * len(off)]])
    if "box" in part:
        prompts["input_boxes"] = (torch.tensor(part["box"]) * scale.repeat(2))[None, None]
    logits = sam(image_embeddings=embeddings, multimask_output=False, **prompts).pred_masks
    left, top, right, bottom = part.get("box", (0, 0, *size))
    inside = np.s_[top : bottom + 1, left : right + 1]
    mask = np.zeros(size[::-1], bool)
    mask[inside] = cv2.resize(logits[0, 0, 0].numpy(), size)[inside] > 0
    return mask


def without_specks(mask):
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.uint8(mask))
    return mask & (stats[labels, cv2.CC_STAT_AREA] >= SPECK_PIXELS)


def combine(parts, masks):
    whole = np.zeros_like(masks[0])
    for part, mask in zip(parts, masks, strict=True):
        whole[mask] = not part.get("remove")
    # SAM leaves seams between parts, pinholes and specks.
    whole = cv2.morphologyEx(np.uint8(whole), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0
    return np.uint8(without_specks(~without_specks(~whole))) * 255


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, help="the folder that holds droid/ and g1/")
    recordings = parser.parse_args().recordings
    sam = Sam2Model.from_pretrained(WEIGHTS, use_safetensors=True).eval()
    for path in sorted(HERE.rglob("prompts.json")):
        prompts = json.loads(path.read_text())
        for frame in api.Recording(recordings / prompts["recording"]):
            if isinstance(frame, api.Frame) and (parts := prompts.get(str(frame.time_ns))):
                embeddings, size = embed(sam, frame.image), frame.image.shape[1::-1]
                mask = combine(parts, [segment(sam, embeddings, size, part) for part in parts])
                cv2.imwrite(str(path.with_name(f"{frame.time_ns}.png")), mask)
        print(path.parent)


if __name__ == "__main__":
    main()
