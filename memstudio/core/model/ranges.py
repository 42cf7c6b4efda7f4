"""Many ranges of whole numbers at once."""

import numpy as np
from numpy.typing import NDArray


def spread(
    starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """All the ranges laid end to end: for each member, which range it is of, and the member itself."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(sizes))[owners]
