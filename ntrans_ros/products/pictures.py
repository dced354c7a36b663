"""Side-by-side pictures of a frame and its depth."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.inference.completion import Completion

_TITLE_HEIGHT = 26
_BAR_HEIGHT = 40
_MARGIN = 12
_PAPER = 255
_FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.5)


def side_by_side(rgb: Array, completion: Completion, *, panel_width: int = 480) -> Array:
    """Colour, the sensor's depth, ours and its uncertainty, with colour bars. RGB; black is "no value"."""
    titles = ("colour", "the sensor's depth", "repaired depth", "uncertainty (1 sigma)")
    canvas, panels, size = _blank(rgb, titles, panel_width)
    depth, uncertainty = (_shrunk(image, size) for image in (completion.depth, completion.uncertainty))
    readings = _shrunk_readings(completion.raw, size)
    limits = _range(depth if np.isfinite(depth).any() else readings)
    _draw_map(panels[1], readings, limits, cv2.COLORMAP_TURBO)
    _draw_map(panels[2], depth, limits, cv2.COLORMAP_TURBO)
    _draw_map(panels[3], uncertainty, (0.0, _range(uncertainty)[1]), cv2.COLORMAP_VIRIDIS)
    return canvas


def against_truth(rgb: Array, given: Array, depth: Array, truth: Array, *, panel_width: int = 256) -> Array:
    """A method's input, its answer, the truth and the error. Depths are 0 where there is none."""
    canvas, panels, size = _blank(rgb, ("colour", "input", "prediction", "truth", "error"), panel_width)
    depth, truth = (np.where(small > 0, small, np.nan) for small in (_shrunk(depth, size), _shrunk(truth, size)))
    for panel, image in zip(panels[1:], (_shrunk_readings(given, size), depth, truth), strict=False):
        _draw_map(panel, image, _range(truth), cv2.COLORMAP_TURBO)
    error = np.abs(depth - truth)
    _draw_map(panels[4], error, (0.0, _range(error)[1]), cv2.COLORMAP_VIRIDIS)
    return canvas


def _blank(rgb: Array, titles: Sequence[str], panel_width: int) -> tuple[Array, list[Array], tuple[int, int]]:
    """A canvas with its titles and the colour picture, the panels below the titles, and a picture's size."""
    size = (panel_width, max(1, min(round(panel_width * rgb.shape[0] / rgb.shape[1]), 4 * panel_width)))
    canvas = np.full((_TITLE_HEIGHT + size[1] + _BAR_HEIGHT, len(titles), panel_width + 4, 3), _PAPER, np.uint8)
    for place, title in enumerate(titles):
        _write(canvas[:, place, 2:-2], title, 18, 0.5)
    panels = [canvas[_TITLE_HEIGHT:, place, 2:-2] for place in range(len(titles))]
    panels[0][:-_BAR_HEIGHT] = cv2.resize(rgb, size)
    return canvas.reshape(len(canvas), -1, 3), panels, size


def _shrunk(image: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)


def _shrunk_readings(raw: Array, size: tuple[int, int]) -> Array:
    """NaN where there is none."""
    small = _shrunk(raw, size)
    if np.count_nonzero(raw > 0) < 0.05 * raw.size:  # shrinking loses sparse points
        rows, columns = np.nonzero(raw)
        small[rows * size[1] // raw.shape[0], columns * size[0] // raw.shape[1]] = raw[rows, columns]
    return np.where(small > 0, small, np.float32("nan"))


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

    panel[:-_BAR_HEIGHT] = paint(image)
    bar = panel[-_BAR_HEIGHT:]
    bar[5:17, _MARGIN:-_MARGIN] = paint(np.linspace(low, high, panel.shape[1] - 2 * _MARGIN)[None])
    for along in np.linspace(0, 1, panel.shape[1] // 120 + 1):
        _write(bar, f"{low + along * (high - low):.3g} m", 33, along)


def _write(canvas: Array, text: str, baseline: int, along: float) -> None:
    left = _MARGIN + round(along * (canvas.shape[1] - 2 * _MARGIN - cv2.getTextSize(text, *_FONT, 1)[0][0]))
    cv2.putText(canvas, text, (left, baseline), *_FONT, (0, 0, 0), 1, cv2.LINE_AA)
