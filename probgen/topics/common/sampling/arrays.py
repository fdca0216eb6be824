"""Type aliases for the NumPy arrays that hold generated samples."""

import numpy as np
from numpy.typing import NDArray

StepArray = NDArray[np.int64]
"""Values as integer multiples of a variable's resolution."""
FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
