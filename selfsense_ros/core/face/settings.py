"""Settings of learning a face."""

from typing import Literal

from selfsense_ros.core.model import Method
from selfsense_ros.core.settings import Settings, setting


class FaceLearningSettings(Settings):
    method: Method = setting("learned", "The learned method, or the published GAN.")
    seed: int = setting(0, "Seed of every random choice made in learning.", low=0, high=2**32 - 1)
    threads: int = setting(2, "Processor threads used for learning.", low=1, high=256)
    seen_in: Literal["mirror", "camera"] = setting(
        "mirror", "Whether the face is learned in a mirror, or directly before a camera."
    )
    gan_size: Literal["small", "paper"] = setting(
        "small",
        "For a face with the paper's method: a GAN that trains in minutes, or the published "
        "320x240 one, which takes up to 200,000 expressions and needs `checkpoint`.",
    )
    gan_steps: int = setting(0, "Batches to train the GAN on; 0 for its size's own number.", low=0)
    checkpoint: str = setting(
        "", "A file in which GAN training is saved, and from which it resumes."
    )
