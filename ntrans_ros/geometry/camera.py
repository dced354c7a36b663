"""A camera's intrinsics, and the 3D points that they give to a depth image."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.lens import lens_of
from ntrans_ros.geometry.limits import check_size
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.geometry.scans import coordinates_of, project_scan

_LARGEST_NUMBER = 1e6  # in any real calibration
_FOCAL_LENGTHS = (0.1, 100)  # times the image's side: from 157° across to half a degree
_CENTRAL = (0.35, 0.65)  # of the image's side


@dataclass(frozen=True)
class Camera:
    """The colour image's intrinsics in pixels, with pixel centres at whole numbers."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients: k1, k2, p1, p2, and optionally k3 and k4 to k6; or a fisheye's k1 to k4."""
    fisheye: bool = False

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not (all(abs(value) < _LARGEST_NUMBER for value in values) and self.fx > 0 and self.fy > 0):
            raise NTransError(f"a camera needs positive focal lengths and finite numbers under 1e6, not {values}")
        if len(self.distortion) not in ((4,) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise NTransError(f"{len(self.distortion)} coefficients do not fit the camera's distortion model")

    def check_fits(self, shape: tuple[int, ...]) -> None:
        """Refuse intrinsics that cannot belong to a whole image of this height and width.

        Raises:
            NTransError: If they are a placeholder, or were made for another size.
        """
        sides, name = np.array(shape[1::-1]), f"the calibration cannot belong to a {shape[1]}x{shape[0]} image"
        focal_lengths, centre = np.array([self.fx, self.fy]) / sides, np.array([self.cx, self.cy]) / sides
        if focal_lengths.min() < _FOCAL_LENGTHS[0] or focal_lengths.max() > _FOCAL_LENGTHS[1]:
            raise NTransError(f"{name}: its focal lengths are {self.fx:g} and {self.fy:g} pixels")
        if centre.max() < _CENTRAL[0] or centre.min() > _CENTRAL[1]:
            raise NTransError(f"{name}: its principal point is ({self.cx:g}, {self.cy:g}), as if for another size")
        if any(self.distortion):
            middles = np.array([[0.1, 0.9, 0.5, 0.5], [0.5, 0.5, 0.1, 0.9]]) * sides[:, None]
            there_and_back = self.pixels(np.vstack([self.directions(middles), np.ones(4)]))
            if not np.abs(there_and_back - middles).max() < 0.02 * sides.max():
                raise NTransError(f"{name}: with the distortion {self.distortion}, no ray reaches its sides")

    def directions(self, pixels: Array) -> Array:
        """2xN columns and rows to the x and y of their points at a depth of 1 m."""
        places: Array = (pixels - [[self.cx], [self.cy]]) / [[self.fx], [self.fy]]
        return lens_of(self.distortion, self.fisheye).undistort(places) if self._bends() else places

    def view_directions(self, shape: tuple[int, ...], count: int) -> Array:
        """The `directions` of a grid of count x count places that spans an image from edge to edge."""
        shares = np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2)).reshape(2, -1)
        return self.directions(shares * np.array(shape[::-1])[:, None] - 0.5)

    def pixels(self, points: Array) -> Array:
        """3xN points in the optical frame to 2xN columns and rows; NaN for those that the lens cannot see."""
        places = points[:2] / np.where(points[2] > 1e-6, points[2], np.float32("nan"))
        if self._bends():
            places = lens_of(self.distortion, self.fisheye).distort(places)
        return np.stack([places[0] * float(self.fx) + float(self.cx), places[1] * float(self.fy) + float(self.cy)])

    def project(self, points: Array, shape: tuple[int, ...], *, pose: Array | None = None) -> Array:
        """A lidar's points as a sparse depth image: float32 metres, and 0 where the camera sees none.

        Args:
            points: Nx3 metres in the optical frame. Those that are zero, not finite or behind a surface are left out.
            shape: The image's height and width, such as `rgb.shape`.
            pose: A 3x4 or 4x4 matrix that takes the points to the optical frame, if they are in the lidar's own.

        Raises:
            NTransError: If an argument has the wrong shape or is too large, or the intrinsics do not fit the image.
        """
        if len(shape) not in (2, 3) or any(side != int(side) for side in shape):
            raise NTransError(f"shape must be the image's height and width, not {shape}")
        shape = int(shape[0]), int(shape[1])
        check_size("the image", *shape, smallest=(1, 1))
        self.check_fits(shape)
        return project_scan(coordinates_of(points), self, shape, IDENTITY if pose is None else Pose.from_matrix(pose))

    def _bends(self) -> bool:
        return self.fisheye or any(self.distortion)

    def rays(self, shape: tuple[int, ...]) -> Array:
        """3xN, read-only: the point at a depth of 1 m of each pixel, row by row."""
        return _rays(self, *shape)

    def coordinates(self, depth: Array) -> list[Array]:
        """x, y and z in the optical frame, each HxW float32; NaN where the depth is not finite."""
        z = np.where(np.isfinite(depth), depth, np.float32("nan"))
        return [*(self.rays(depth.shape)[:2].reshape(2, *depth.shape) * z), z]

    def points(self, depth: Array) -> Array:
        """The coordinates as HxWx3, for a whole image."""
        self.check_fits(depth.shape)
        return cv2.merge(self.coordinates(depth))


def typical_camera(shape: tuple[int, ...]) -> Camera:
    """A lens that sees 63° across, as a Kinect's does."""
    return Camera(0.82 * shape[1], 0.82 * shape[1], shape[1] / 2, shape[0] / 2)


def as_camera(intrinsics: Camera | Array | tuple[float, ...]) -> Camera:
    """A camera from itself, from (fx, fy, cx, cy), or from a 3x3 matrix."""
    if isinstance(intrinsics, Camera):
        return intrinsics
    values = np.asarray(intrinsics)
    if values.shape not in ((4,), (3, 3)) or values.dtype.kind not in "fiu":
        raise NTransError("camera must be a Camera, (fx, fy, cx, cy) or a 3x3 matrix")
    return Camera(*(values if values.ndim == 1 else values.flat[[0, 4, 2, 5]]).tolist())


@lru_cache(maxsize=2)
def _rays(camera: Camera, height: int, width: int) -> Array:
    rays = np.ones((3, height * width), np.float32)
    rays[:2] = camera.directions(np.indices((height, width))[::-1].reshape(2, -1))
    rays.flags.writeable = False
    return rays
