"""A side-by-side picture of a frame and its completion."""

from functools import cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.pipeline.completion import Completion

_TITLE_HEIGHT = 26
_BAR_HEIGHT = 40
_MARGIN = 12
_PAPER = 255
_FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.5)


def side_by_side(rgb: Array, completion: Completion, *, panel_width: int = 480) -> Array:
    """Colour, measured depth, completed depth and uncertainty, with colour bars. RGB; black is "no value"."""
    size = (panel_width, max(1, min(round(panel_width * rgb.shape[0] / rgb.shape[1]), 4 * panel_width)))
    depth, uncertainty, measured = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)
        for image in (completion.depth, completion.uncertainty, completion.measured.view(np.uint8))
    )
    if np.count_nonzero(completion.measured) < 0.05 * completion.measured.size:  # shrinking loses sparse points
        rows, columns = np.nonzero(completion.measured)
        measured[rows * size[1] // rgb.shape[0], columns * size[0] // rgb.shape[1]] = 1

    canvas = np.full((_TITLE_HEIGHT + size[1] + _BAR_HEIGHT, 4, panel_width + 4, 3), _PAPER, np.uint8)
    panels = [canvas[:, place, 2:-2] for place in range(4)]
    pictures = [panel[_TITLE_HEIGHT:-_BAR_HEIGHT] for panel in panels]
    pictures[0][...] = cv2.resize(rgb, size)
    _draw_map(panels[2], depth, _range(depth), cv2.COLORMAP_TURBO)
    _draw_map(panels[3], uncertainty, (0.0, _range(uncertainty)[1]), cv2.COLORMAP_VIRIDIS)
    panels[1][...] = panels[2]
    pictures[1][...] = cv2.bitwise_and(pictures[2], pictures[2], mask=measured)
    for panel, title in zip(
        panels, ("colour", "measured depth", "completed depth", "uncertainty (1 sigma)"), strict=True
    ):
        _write(panel, title, 18, 0.5)
    return canvas.reshape(len(canvas), -1, 3)


def _range(image: Array) -> tuple[float, float]:
    glance = image[::3, ::3]
    values = np.sort(glance[np.isfinite(glance)])
    low, high = (values[len(values) // 200], values[-1 - len(values) // 200]) if values.size else (0, 1)
    return float(low), float(max(high, low * 1.001 + 0.001))


@cache
def _palette(colour_map: int) -> Array:
    """Level 0 is black, and 1 to 255 run through the map."""
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], colour_map)[..., ::-1].copy()
    colours[0] = 0
    return colours


def _draw_map(panel: Array, image: Array, limits: tuple[float, float], colour_map: int) -> None:
    low, high = limits

    def paint(values: Array) -> Array:
        levels = np.where(np.isfinite(values), ((values - low) * (254 / (high - low)) + 1).clip(1, 255), 0)
        return cv2.LUT(cv2.cvtColor(levels.astype(np.uint8), cv2.COLOR_GRAY2RGB), _palette(colour_map))

    panel[_TITLE_HEIGHT:-_BAR_HEIGHT] = paint(image)
    bar = panel[-_BAR_HEIGHT:]
    bar[5:17, _MARGIN:-_MARGIN] = paint(np.linspace(low, high, panel.shape[1] - 2 * _MARGIN)[None])
    for along in np.linspace(0, 1, panel.shape[1] // 120 + 1):
        _write(bar, f"{low + along * (high - low):.3g} m", 33, along)


def _write(canvas: Array, text: str, baseline: int, along: float) -> None:
    left = _MARGIN + round(along * (canvas.shape[1] - 2 * _MARGIN - cv2.getTextSize(text, *_FONT, 1)[0][0]))
    cv2.putText(canvas, text, (left, baseline), *_FONT, (0, 0, 0), 1, cv2.LINE_AA)
