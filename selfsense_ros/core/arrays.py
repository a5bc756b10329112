"""Names for the array layouts that the core passes around."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Image = NDArray[Any]
"""uint8, (height, width, 3), in OpenCV's blue-green-red order."""
type Mask = NDArray[Any]
"""uint8, (height, width), 0 or 255."""
