"""Bringing each mask together with the frame that it was made from, whichever comes first."""

from collections import deque
from collections.abc import Callable
from typing import Any

_TOLERANCE = 5_000_000  # nanoseconds; a mask copies its image's stamp, perhaps rounded
PATIENCE = 60
"""Frames that a mask may be late by."""


class MaskMatcher:
    """A mask belongs to the frame whose colour or depth image has its stamp. Frames never wait for it."""

    def __init__(self, on_match: Callable[[Any, Any], None], patience: int = PATIENCE) -> None:
        self._on_match = on_match
        self._frames: deque[tuple[tuple[int, int], Any]] = deque(maxlen=patience)
        self._masks: deque[tuple[int, Any]] = deque(maxlen=patience)

    def add_frame(self, stamps: tuple[int, int], frame: Any) -> None:
        """Take a frame, with the stamps of its two images."""
        if self._frames and stamps[1] <= self._frames[-1][0][1]:  # time has jumped back
            self._frames.clear()
            self._masks.clear()
        self._frames.append((stamps, frame))
        for _ in range(len(self._masks)):
            stamp, mask = self._masks.popleft()
            if _gap(stamp, stamps) <= _TOLERANCE:
                self._on_match(frame, mask)
            elif stamp > max(stamps):
                self._masks.append((stamp, mask))

    def add_mask(self, stamp: int, mask: Any) -> None:
        """Take a mask."""
        nearest = min(self._frames, key=lambda item: _gap(stamp, item[0]), default=None)
        if nearest and _gap(stamp, nearest[0]) <= _TOLERANCE:
            self._on_match(nearest[1], mask)
        else:
            self._masks.append((stamp, mask))


def _gap(stamp: int, stamps: tuple[int, int]) -> int:
    return min(abs(stamp - other) for other in stamps)
