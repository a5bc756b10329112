"""Sizes past which input is refused. Each lies well above real use."""

from selfsense_ros.core.errors import SelfsenseError

MAX_IMAGE_PIXELS = 4096 * 4096
MAX_JOINTS = 512
MAX_MODEL_BYTES = 512 * 2**20
PAST_IMAGE_LIMIT = f"past the limit of {MAX_IMAGE_PIXELS:,} pixels: lower the camera's resolution."


def check_image_limit(width: int, height: int) -> None:
    if width * height > MAX_IMAGE_PIXELS:
        raise SelfsenseError(f"An image of {width}x{height} is {PAST_IMAGE_LIMIT}")


def check_joint_limit(count: int) -> None:
    if count > MAX_JOINTS:
        raise SelfsenseError(
            f"{count} joints are past the limit of {MAX_JOINTS}: name those that matter."
        )
