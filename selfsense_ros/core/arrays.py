"""Names for the array layouts that the core passes around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Image: TypeAlias = NDArray[Any]
"""uint8, (height, width, 3), in OpenCV's blue-green-red order."""
Mask: TypeAlias = NDArray[Any]
"""uint8, (height, width), 0 or 255."""
