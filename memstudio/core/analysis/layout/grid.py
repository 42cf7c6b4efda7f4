"""Forces between all pairs at once: weights are spread on a grid and convolved by FFT."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from memstudio.core.analysis.layout.plane import Numbers, Points

Kernel = Callable[[Points], Points]
"""The force on a point at each offset from a unit weight."""


class Grid:
    """A square of at most `cells` a side that covers the points."""

    def __init__(self, points: Points, cells: int, finest: float) -> None:
        from scipy.fft import next_fast_len

        x, y = points.real - points.real.min(), points.imag - points.imag.min()
        span = float(max(x.max(), y.max()))
        # Sizes change in steps, so that a kernel's spectrum serves for many rounds.
        self.cell = float(finest * 1.1 ** np.ceil(np.log(max(span / (cells - 2) / finest, 1)) / np.log(1.1)))
        self._side = next_fast_len(8 * (int(span / self.cell + 2) // 8 + 1), real=True)
        x, y = x / self.cell, y / self.cell
        column, row = np.floor(x), np.floor(y)
        x, y = x - column, y - row
        first = column.astype(np.intp) * self._side + row.astype(np.intp)
        self._corners = first + np.array([0, 1, self._side, self._side + 1])[:, None]
        self._shares = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])

    def count(self) -> Numbers:
        """The number of points in each cell."""
        counts = np.bincount(self._corners.ravel(), self._shares.ravel(), self._side**2)
        return counts.astype(np.float32).reshape(self._side, self._side)

    def transform(self, weights: Numbers) -> Points:
        from scipy.fft import fft2

        spectrum: Points = fft2(weights, (2 * self._side, 2 * self._side))
        return spectrum

    def force(self, spectrum: Points, kernel: Kernel) -> Points:
        """On each point, from the transformed weights."""
        from scipy.fft import ifft

        product = spectrum * _transform_kernel(kernel, self._side, self.cell)
        field = ifft(ifft(product, overwrite_x=True)[:, : self._side], axis=0)[: self._side]
        force: Points = (field.ravel()[self._corners] * self._shares).sum(axis=0)
        return force

    def total(self, spectrum: Points, kernel: Kernel) -> float:
        """The kernel summed over all pairs, by Parseval's theorem."""
        power = spectrum.real**2 + spectrum.imag**2
        return float((power * _transform_kernel(kernel, self._side, self.cell).real).mean())


@lru_cache(maxsize=4)
def _transform_kernel(kernel: Kernel, side: int, cell: float) -> Points:
    from scipy.fft import fft2

    steps = (np.fft.fftfreq(2 * side) * 2 * side * cell).astype(np.float32)
    spectrum: Points = fft2(kernel(steps[:, None] + 1j * steps))
    return spectrum
