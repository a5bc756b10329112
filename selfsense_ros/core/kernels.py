"""How loops over pixels are compiled."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled on first use and kept on disk. It checks no index, and takes no NaN or infinity.

    Numba's cache notices edits to the kernel's own file only, so a kernel uses no constant and no
    other kernel from elsewhere. LLVM works on many pixels at once only in a loop from 0 over flat
    arrays, with choices in place of jumps: hence `ravel` and `3 * x`.
    """
    compiler = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
    return cast(Function, compiler(function))
