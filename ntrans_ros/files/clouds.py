"""Point clouds as PLY files."""

import numpy as np

from ntrans_ros.arrays import Array

_PROPERTIES = {
    "x": "float",
    "y": "float",
    "z": "float",
    "red": "uchar",
    "green": "uchar",
    "blue": "uchar",
    "sigma": "float",
}
_VERTEX = np.dtype([(name, {"float": "<f4", "uchar": "u1"}[kind]) for name, kind in _PROPERTIES.items()])


def encode_ply(points: Array, rgb: Array, sigma: Array) -> bytes:
    """A binary PLY with a vertex for each finite point.

    Args:
        points: HxWx3 metres.
        rgb: HxWx3 uint8.
        sigma: HxW metres.
    """
    kept = np.isfinite(points).all(axis=2)
    vertices = np.rec.fromarrays([*points[kept].T, *rgb[kept].T, sigma[kept]], dtype=_VERTEX)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "comment metres, in the camera's optical frame: x right, y down, z forward",
        f"element vertex {len(vertices)}",
        *(f"property {kind} {name}" for name, kind in _PROPERTIES.items()),
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.tobytes()
