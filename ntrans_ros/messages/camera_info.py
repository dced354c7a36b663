"""sensor_msgs/CameraInfo to a camera."""

from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.messages.protocols import CameraInfo


def camera_from_message(info: CameraInfo, shape: tuple[int, ...], *, rectified: bool = False) -> Camera:
    """The intrinsics of an image of this height and width, with the region of interest and binning applied."""
    across, down = info.binning_x or 1, info.binning_y or 1
    width, height = (info.roi.width or info.width) // across, (info.roi.height or info.height) // down
    if (height, width) != shape:
        raise NTransError(f"camera_info describes {width}x{height} images, but its image is {shape[1]}x{shape[0]}")
    matrix, indices = (info.p, (0, 5, 2, 6)) if rectified else (info.k, (0, 4, 2, 5))
    fx, fy, cx, cy = (float(matrix[index]) for index in indices)
    if fx == 0:
        raise NTransError("camera_info has no focal length: the camera is not calibrated")
    distortion = tuple(map(float, info.d)) if any(info.d) and not rectified else ()
    fisheye = bool(distortion) and info.distortion_model in ("equidistant", "fisheye")
    if fisheye:
        # Orbbec's driver keeps the pinhole model's order: k1, k2, p1, p2, k3, k4.
        distortion = distortion[:2] + distortion[4:6] if any(distortion[4:6]) else distortion[:4]
    Camera(fx, fy, cx, cy, distortion, fisheye).check_fits((info.height or shape[0], info.width or shape[1]))
    cx, cy = cx - info.roi.x_offset, cy - info.roi.y_offset
    return Camera(fx / across, fy / down, cx / across, cy / down, distortion, fisheye)


def fill_camera_info(info: CameraInfo, camera: Camera, shape: tuple[int, ...]) -> CameraInfo:
    """Describe an undistorted camera in an empty CameraInfo, and return it."""
    fx, fy, cx, cy = map(float, (camera.fx, camera.fy, camera.cx, camera.cy))
    info.height, info.width = shape
    info.k, info.p = [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0], [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0]
    return info
