"""False matches beside a thing's outline, where a stereo matcher's window spans the thing and its background."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.nearness import nearest_around

_BESIDE = (5, 25)  # samples: 6° to either side, which holds a shadow and half a matcher's window
_BEHIND = 0.15  # metres
_DOUBTED, _BELIEVED = 0.3, 0.5  # weights


def find_smears(view: View, floor: Floor, chosen: Array) -> Array:
    """Which of the chosen samples are doubted, or only bumps, and lie beside and behind a thing that is believed."""
    nearest_believed = nearest_around(view.distance, chosen & (view.weight > _BELIEVED), _BESIDE)
    faint = chosen & ((view.weight < _DOUBTED) | floor.on)
    return np.asarray(faint & (view.distance > nearest_believed + _BEHIND))
