"""How far a view's holes reach to each side."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.lattice import Lattice

_WIDEST_MARGIN = 36  # columns at the side of the image that a sensor may never measure


class Spans:
    """The unbroken runs along the rows, of holes and of what lies between them in turn."""

    def __init__(self, hole: Array) -> None:
        flat = hole.ravel()
        self._shape = hole.shape
        self._bounds = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [hole.size]])
        self._rows, self._left = np.divmod(self._bounds[:-1] - 1, hole.shape[1])
        self._right = self._bounds[1:] % hole.shape[1]

    def sides(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """For these samples of holes, the nearest columns to either side that are no hole."""
        spans = np.searchsorted(self._bounds, rows * self._shape[1] + columns, side="right") - 1
        return self._left[spans], self._right[spans]

    def margins(self, lattice: Lattice) -> Array:
        """The samples of narrow holes at the sides of the image."""
        margin = (self._left < lattice.firsts[self._rows] + 4) | (self._right > lattice.lasts[self._rows] - 4)
        margin &= self._right - self._left < _WIDEST_MARGIN
        margin[::2] = False  # the lattice's rim is no hole, so the even runs are none
        return np.repeat(margin, np.diff(self._bounds)).reshape(self._shape)
