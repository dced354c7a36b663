"""A picture of how the obstacle course's scenes end, with each method's map."""

from collections.abc import Sequence

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.evaluation.course import Drive
from ntrans_ros.products.costmap.survey import FREE, LETHAL, UNKNOWN, Costmap

_HEIGHT = 150  # pixels
_SHOWN = 3.0  # metres of the map along each side
_ACROSS = 2
_KEY = "Maps are 3 m wide. Blue: the camera. Red: 100. Orange: suspected. White: free. Grey: unknown."


def course_picture(drives: Sequence[Drive]) -> Array:
    """RGB: each drive's last colour and raw depth, and its maps from above."""
    strips = [_strip(drive) for drive in drives]
    strips += [np.full_like(strips[0], 255)] * (-len(strips) % _ACROSS)
    rows = [np.hstack(strips[first : first + _ACROSS]) for first in range(0, len(strips), _ACROSS)]
    return np.vstack([*rows, _titled(np.zeros((0, rows[0].shape[1] - 6, 3), np.uint8), _KEY)])


def _strip(drive: Drive) -> Array:
    take, size = drive.last_take, (_HEIGHT * 4 // 3, _HEIGHT)
    raw = cv2.resize(take.raw, size, interpolation=cv2.INTER_NEAREST)
    depth = cv2.applyColorMap((raw.clip(0, 5) * 51).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    panels = {drive.scene: cv2.resize(take.rgb, size), "measured depth": depth * (raw > 0)[..., None]}
    for method, costmap in reversed(drive.last_maps.items()):
        panels[method] = _from_above(costmap, float(take.odometry.translation[0]))
    return np.hstack([_titled(panel, title) for title, panel in panels.items()])


def _from_above(costmap: Costmap, camera_x: float) -> Array:
    steps = np.linspace(_SHOWN, 0, _HEIGHT)
    places = np.stack(np.meshgrid(steps + camera_x - 0.2, steps - _SHOWN / 2, indexing="ij")).reshape(2, -1)
    costs = costmap.at(places).reshape(_HEIGHT, _HEIGHT)
    picture = (255 - costs[..., None].clip(0) * np.array([0, 1.2, 2.5])).astype(np.uint8)
    for cost, colour in ((UNKNOWN, (190, 190, 190)), (FREE, (255, 255, 255)), (LETHAL, (190, 0, 0))):
        picture[costs == cost] = colour
    cv2.circle(picture, (_HEIGHT // 2, round(_HEIGHT * (1 - 0.2 / _SHOWN))), 3, (0, 70, 220), cv2.FILLED)
    return np.asarray(picture)


def _titled(panel: Array, title: str) -> Array:
    framed = np.pad(panel, ((22, 4), (3, 3), (0, 0)), constant_values=255)
    return cv2.putText(framed, title, (3, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)
