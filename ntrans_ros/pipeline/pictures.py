"""A side-by-side picture of a frame and its completion."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.pipeline.completion import Completion

_PANEL_WIDTH = 480
_TITLE_HEIGHT = 26
_BAR_HEIGHT = 40
_PAPER = 255


def side_by_side(rgb: Array, completion: Completion) -> Array:
    """Colour, measured depth, completed depth and uncertainty, with colour bars. RGB; black is "no value"."""
    size = (_PANEL_WIDTH, max(1, min(round(_PANEL_WIDTH * rgb.shape[0] / rgb.shape[1]), 4 * _PANEL_WIDTH)))
    depth, uncertainty = (
        cv2.resize(image, size, interpolation=cv2.INTER_NEAREST) for image in (completion.depth, completion.uncertainty)
    )
    # Any measurement within a picture pixel shows, or shrinking would lose sparse points.
    measured = cv2.resize(completion.measured.astype(np.float32), size, interpolation=cv2.INTER_AREA) > 0
    depth_range, doubt_range = _range(depth), (0.0, _range(uncertainty)[1])
    panels = [
        _panel("colour", cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), _blank(_BAR_HEIGHT)),
        _map_panel("measured depth", np.where(measured, depth, np.nan), depth_range, cv2.COLORMAP_TURBO),
        _map_panel("completed depth", depth, depth_range, cv2.COLORMAP_TURBO),
        _map_panel("uncertainty (one standard deviation)", uncertainty, doubt_range, cv2.COLORMAP_VIRIDIS),
    ]
    return np.hstack(panels)


def _range(image: Array) -> tuple[float, float]:
    values = image[np.isfinite(image)]
    low, high = np.percentile(values, [0.5, 99.5]) if values.size else (0, 1)
    return float(low), float(max(high, low + 0.001))


def _map_panel(title: str, image: Array, limits: tuple[float, float], colour_map: int) -> Array:
    def paint(values: Array) -> Array:
        levels = np.nan_to_num((values - limits[0]) / (limits[1] - limits[0])).clip(0, 1) * 255
        return np.asarray(
            cv2.applyColorMap(levels.astype(np.uint8), colour_map)[..., ::-1] * np.isfinite(values)[..., None]
        )

    bar = _blank(_BAR_HEIGHT)
    bar[5:17, 12:-12] = paint(np.linspace(*limits, _PANEL_WIDTH - 24)[None])
    for along in np.linspace(0, 1, 5):
        _write(bar, f"{limits[0] + along * (limits[1] - limits[0]):.3g} m", 33, along)
    return _panel(title, paint(image), bar)


def _panel(title: str, picture: Array, bar: Array) -> Array:
    heading = _blank(_TITLE_HEIGHT)
    _write(heading, title, 18, 0.5)
    return np.pad(np.vstack([heading, picture, bar]), ((0, 0), (2, 2), (0, 0)), constant_values=_PAPER)


def _blank(height: int) -> Array:
    return np.full((height, _PANEL_WIDTH, 3), _PAPER, np.uint8)


def _write(canvas: Array, text: str, baseline: int, along: float) -> None:
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0]
    left = 12 + round(along * (_PANEL_WIDTH - 24 - width))
    cv2.putText(canvas, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
