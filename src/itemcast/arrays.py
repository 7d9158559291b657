"""Names for the array types that signatures use."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
Float32Array = NDArray[np.float32]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
IndexArray = NDArray[np.intp]
ItemArray = NDArray[np.uint16]
"""Rows of a bank, as the engine's tables hold them."""
