"""Tells another resolution of one camera from a picture of another shape."""

from selfsense_ros.core.errors import SelfsenseError

TOLERANCE = 0.02


def check_same_shape(size: tuple[int, int], expected: tuple[int, int], whose: str) -> None:
    """`whose` leads up to the expected size in the error, as in "the model was learned on"."""
    aspect, expected_aspect = size[0] / size[1], expected[0] / expected[1]
    if abs(aspect / expected_aspect - 1) > TOLERANCE:
        raise SelfsenseError(
            f"The images are {size[0]}x{size[1]} (aspect ratio {aspect:.2f}) but {whose} "
            f"{expected[0]}x{expected[1]} ({expected_aspect:.2f}): "
            "use one camera mode throughout, or learn again."
        )
