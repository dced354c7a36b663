"""A lidar's sensor_msgs/PointCloud2 as arrays."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.scans import check_count
from ntrans_ros.messages.protocols import PointCloud, PointField, stamp_of

_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"], start=1))
_LONGEST_SWEEP = 1.0  # seconds from the stamp
_SECONDS, _NANOSECONDS = 1.0, 1e-9
_RELATIVE = (_SECONDS, False), (_NANOSECONDS, False)
_ABSOLUTE = (_NANOSECONDS, True), (_SECONDS, True)
# By field, each unit that it may have and whether it counts from the epoch. Ouster's t is nanoseconds from the stamp,
# Velodyne's time is seconds from the stamp, and Livox's timestamp is nanoseconds from the epoch.
_CLOCKS = {
    "t": _RELATIVE + _ABSOLUTE,
    "time": _RELATIVE + _ABSOLUTE,
    "offset_time": _RELATIVE,
    "time_stamp": _ABSOLUTE + _RELATIVE,
    "timestamp": _ABSOLUTE + _RELATIVE,
}


def decode_points(cloud: PointCloud) -> Array:
    """3xN float32 metres in the cloud's frame, with beams that met nothing still at NaN or zero.

    Raises:
        NTransError: If the cloud lacks x, y or z as floats, is too large, or does not fit its buffer.
    """
    check_count("the cloud", cloud.height * cloud.width)
    if not cloud.height * cloud.width:
        return np.zeros((3, 0), np.float32)
    fields = {field.name: field for field in cloud.fields}
    if not fields.keys() >= set("xyz"):
        raise NTransError(f"a cloud needs the fields x, y and z, and this one has {', '.join(fields) or 'none'}")
    points = np.empty((3, cloud.height, cloud.width), np.float32)
    for name, coordinate in zip("xyz", points, strict=True):
        values = _column(cloud, fields[name])
        if values.dtype.kind != "f":
            raise NTransError(f"the cloud's {name} must be FLOAT32 or FLOAT64 metres, not {values.dtype.name}")
        with np.errstate(over="ignore", invalid="ignore"):
            coordinate[:] = values
    return points.reshape(3, -1)


def decode_times(cloud: PointCloud) -> Array | None:
    """Each point's float32 seconds after the cloud's stamp; None unless a field holds times within a second of it.

    Raises:
        NTransError: If such a field does not fit the cloud's buffer.
    """
    for field in cloud.fields:
        if field.name not in _CLOCKS or not cloud.height * cloud.width:
            continue
        values = _column(cloud, field)
        for unit, from_epoch in _CLOCKS[field.name]:
            origin = stamp_of(cloud) / 1e9 / unit if from_epoch else 0.0
            with np.errstate(over="ignore", invalid="ignore"):
                # Most points decide, since an empty beam may have any time.
                glance = values.flat[:: values.size // 64 | 1].astype(float)
                if np.mean(np.abs(glance - origin) * unit < _LONGEST_SWEEP) <= 0.5:
                    continue
                seconds = np.subtract(values, origin, dtype=float, out=np.empty(values.shape, np.float32)).reshape(-1)
                seconds *= np.float32(unit)
            seconds[~((seconds > -_LONGEST_SWEEP) & (seconds < _LONGEST_SWEEP))] = 0
            return np.asarray(seconds)
    return None


def _column(cloud: PointCloud, field: PointField) -> Array:
    """An HxW view of one field."""
    if field.datatype not in _TYPES:
        raise NTransError(f"the cloud's field {field.name} has the unknown datatype {field.datatype}")
    dtype = np.dtype((">" if cloud.is_bigendian else "<") + _TYPES[field.datatype])
    if field.offset + dtype.itemsize > cloud.point_step:
        raise NTransError(
            f"the cloud's field {field.name} at byte {field.offset} does not fit its point_step of {cloud.point_step}"
        )
    row = cloud.width * cloud.point_step
    row_step = row if cloud.height == 1 or not cloud.row_step else cloud.row_step  # some publishers leave it unset
    if row_step < row:
        raise NTransError(f"the cloud's row_step is {row_step}, and a row of its points takes {row} bytes")
    if len(cloud.data) < (needed := (cloud.height - 1) * row_step + row):
        raise NTransError(
            f"the cloud has {len(cloud.data)} bytes, and {cloud.width}x{cloud.height} points need {needed}"
        )
    return np.ndarray((cloud.height, cloud.width), dtype, cloud.data, field.offset, (row_step, cloud.point_step))
