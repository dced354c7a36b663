"""`ntrans complete`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ntrans_ros.arrays import Array
from ntrans_ros.cli.arguments import add_completer_options, add_depth_scale
from ntrans_ros.cli.common import open_completer, report_faults
from ntrans_ros.errors import NTransError
from ntrans_ros.files.clouds import encode_ply
from ntrans_ros.files.folders import FrameFiles, is_data_set, list_data_set, list_pairs
from ntrans_ros.files.formats import TIFF_SUFFIXES, encode
from ntrans_ros.files.images import read_colour, read_depth, read_mask
from ntrans_ros.files.layouts import Calibration, read_calibration
from ntrans_ros.files.names import frame_name, images_by_frame
from ntrans_ros.files.saving import check_replaceable, save_result
from ntrans_ros.files.scan_sets import POSE, SCANS, holds_clouds, is_scan_set, list_scans
from ntrans_ros.files.scans import CLOUD_SUFFIXES, read_points, read_pose
from ntrans_ros.files.units import checked_metres, metres_to_numbers
from ntrans_ros.geometry.camera import as_camera
from ntrans_ros.geometry.limits import MIN_MEASURED_PIXELS
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.scans import LIDAR_NOISE, project_scan
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.inference.video import Video
from ntrans_ros.products.pictures import side_by_side

_OUTPUTS = ("depth", "trusted", "uncertainty", "cloud", "picture", "image")
_USUAL_OUTPUTS = ("depth", "uncertainty", "picture")


class _Job(NamedTuple):
    frame: FrameFiles
    mask: Path | None
    outputs: dict[str, Path]
    lidar: Pose | None
    """The lidar in the optical frame, if the depth is a cloud."""

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.frame.raw, self.frame.rgb, self.mask) if path]


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("rgb", type=Path, metavar="RGB", help="a colour image, a folder of them, or a whole data set")
    parser.add_argument(
        "depth",
        type=Path,
        nargs="?",
        metavar="DEPTH",
        help="a depth or cloud file, or a folder. Without it, unless RGB is a data set, depth comes from colour alone",
    )
    parser.add_argument("-o", "--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument(
        "--outputs",
        type=_output_names,
        metavar="A,B",
        help=f"any of {', '.join(_OUTPUTS)} (default: {','.join(_USUAL_OUTPUTS)}, and image with --remove)",
    )
    parser.add_argument("--intrinsics", metavar="FX,FY,CX,CY", help="the colour camera's, or a file that holds them")
    parser.add_argument(
        "--depth-pose",
        metavar="POSE",
        help="for clouds: the lidar in the optical frame, as 'x y z qx qy qz qw' or a file with that or a matrix",
    )
    add_depth_scale(parser)
    parser.add_argument("--remove", type=Path, metavar="MASK", help="an image that marks an object; or a folder")
    parser.add_argument("--video", action="store_true", help="the frames are one video: steady each by those before it")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    add_completer_options(parser)


def run(options: Namespace) -> None:
    """Complete every frame. A bad one is reported, and the others go on."""
    jobs, faults = _plan(options)
    outputs = [path for job in jobs for path in job.outputs.values()]
    if clashes := {path.resolve() for path in outputs} & {path.resolve() for job in jobs for path in job.inputs}:
        raise NTransError(f"a result would replace the input {min(clashes)}: choose another -o")
    check_replaceable(outputs, overwrite=options.overwrite)
    completer = open_completer(options)
    if jobs[0].lidar:
        completer = completer.with_options(replace(completer.options, noise=(LIDAR_NOISE, 0.0)))
    done, video = 0, Video(completer) if options.video else None
    for number, job in enumerate(tqdm(jobs, unit="frame", disable=len(jobs) == 1 or None)):
        try:
            _complete(completer, job, video, job.frame.stamp_in_video(number))
            done += 1
        except NTransError as error:
            named = any(str(path) in str(error) for path in job.inputs)
            faults.append(str(error) if named else f"{job.inputs[0]}: {error}")
    if done:
        print(f"completed {done} frame{'s' * (done > 1)} into {options.out}{_how(jobs[0].frame)}")
    report_faults(faults)


def _output_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := set(names) - set(_OUTPUTS):
        raise ArgumentTypeError(f"there is no {min(unknown)!r}: choose from {', '.join(_OUTPUTS)}")
    return names


def _how(frame: FrameFiles) -> str:
    if not frame.raw:
        return ", from colour alone"
    return f", at {frame.units_per_metre:g} depth units a metre" if frame.units_per_metre else ""


def _plan(options: Namespace) -> tuple[list[_Job], list[str]]:
    """A job for each frame, and a line for each file that lacks a partner."""
    wanted = options.outputs or [*_USUAL_OUTPUTS, *(["image"] if options.remove else [])]
    if "image" in wanted and not options.remove:
        raise NTransError("the output image is the picture without an object, so it needs --remove")
    calibration = _calibration(options.intrinsics)
    lidar = _lidar_pose(options)
    frames, lonely = _find_frames(options, options.depth_scale or calibration.units_per_metre, clouds=bool(lidar))
    if options.video and (options.remove or not options.rgb.is_dir() or not any(frame.raw for frame in frames)):
        raise NTransError("--video needs folders of colour and depth, and takes no --remove")
    masks = images_by_frame(options.remove, "mask") if options.remove and options.remove.is_dir() else None
    jobs = []
    for frame in frames:
        name = frame_name(frame.rgb if options.rgb.is_dir() else frame.raw or frame.rgb)
        mask = options.remove if masks is None else masks.pop(name, None)
        frame = replace(frame, camera=calibration.camera or frame.camera)
        if ((options.depth or lidar) and not frame.raw) or (options.remove and not mask):
            lonely.append(frame.rgb)
        elif ("cloud" in wanted or lidar) and not frame.camera:
            raise NTransError(
                f"a cloud needs intrinsics, and none that fit are stated for {frame.rgb}: add --intrinsics"
            )
        else:
            paths = {kind: options.out / f"{name}_{kind}{_suffix(kind, frame)}" for kind in wanted}
            jobs.append(_Job(frame, mask, paths, lidar))
    if not jobs:
        others = " and ".join(str(path) for path in (options.depth, options.remove) if path and path.is_dir())
        lack = f"a partner of the same name or time in {others}"
        raise NTransError(f"no image in {options.rgb} has {lack}" if others else f"{options.rgb} has no images")
    return jobs, [f"{path} has no partner of the same name" for path in [*lonely, *(masks or {}).values()]]


def _find_frames(
    options: Namespace, units_per_metre: float | None, *, clouds: bool
) -> tuple[list[FrameFiles], list[Path]]:
    rgb, depth, mask = options.rgb, options.depth, options.remove
    for path in filter(None, (rgb, depth, mask)):
        if not path.exists():
            raise NTransError(f"{path} does not exist")
    if (depth and depth.is_dir() != rgb.is_dir()) or (mask and mask.is_dir() and not rgb.is_dir()):
        raise NTransError("RGB and DEPTH must be two files or two folders, and MASK a folder only if they are")
    if clouds:
        return list_scans(rgb, depth) if depth else list_scans(rgb / "rgb", rgb / SCANS)
    if not depth and is_data_set(rgb):
        frames = list_data_set(rgb, depth_scale=units_per_metre, depth_is="raw")
        return [frame for frame in frames if frame.raw], [frame.rgb for frame in frames if not frame.raw]
    return list_pairs(rgb, depth, depth_scale=units_per_metre)


def _lidar_pose(options: Namespace) -> Pose | None:
    """None if the depth is not a cloud."""
    in_set = not options.depth and is_scan_set(options.rgb)
    if not (in_set or (options.depth and (options.depth_pose or holds_clouds(options.depth)))):
        if options.depth_pose:
            raise NTransError("--depth-pose places a lidar, so it needs clouds as DEPTH")
        return None
    if options.depth_scale:
        raise NTransError("clouds are in metres, so they take no --depth-scale")
    if not (text := options.depth_pose):
        if in_set:
            return read_pose(options.rgb / POSE)
        raise NTransError("a cloud needs the lidar's pose in the camera's optical frame: add --depth-pose")
    return Pose.parse(text) if re.fullmatch(r"[-+\d.,eE\s]+", text) else read_pose(Path(text))


def _calibration(text: str | None) -> Calibration:
    if not text:
        return Calibration()
    if Path(text).is_file():
        return read_calibration(Path(text))
    try:
        return Calibration(as_camera(tuple(map(float, text.replace(",", " ").split()))))
    except ValueError as error:
        raise NTransError(
            f"--intrinsics must be a file, or fx,fy,cx,cy such as 525,525,319.5,239.5, not {text}"
        ) from error


def _suffix(kind: str, frame: FrameFiles) -> str:
    """Maps go back in the format that the depth came in. A lidar's go to TIFF, since it sees past a PNG's 65 m."""
    given = frame.raw.suffix.lower().replace(".npz", ".npy") if frame.raw else ""
    given = ".tiff" if given in CLOUD_SUFFIXES else given
    if kind in ("depth", "trusted", "uncertainty") and given in (".npy", ".exr", ".pfm", *TIFF_SUFFIXES):
        return given
    return {"uncertainty": ".tiff", "cloud": ".ply"}.get(kind, ".png")


def _complete(completer: Completer, job: _Job, video: Video | None, stamp: float) -> None:
    frame, rgb = job.frame, read_colour(job.frame.rgb)
    numbers, metres = np.zeros((1, 1), np.uint16), None
    if frame.raw and frame.camera and job.lidar:
        frame.camera.check_fits(rgb.shape[:2])
        numbers = metres = project_scan(read_points(frame.raw), frame.camera, rgb.shape[:2], job.lidar)
        if np.count_nonzero(metres) < MIN_MEASURED_PIXELS:
            raise NTransError(f"fewer than {MIN_MEASURED_PIXELS} points of {frame.raw} are in view: check the pose")
    elif frame.raw:
        numbers = read_depth(frame.raw)
        metres = checked_metres(frame.raw, numbers, frame.units_per_metre)
    result = completer.complete(rgb, metres, camera=frame.camera, remove=read_mask(job.mask) if job.mask else None)
    if video:
        result = video.steady(rgb, result, stamp=stamp)
    if frame.raw and not result.measured.any():
        outside = " outside the mask" if job.mask else ""
        raise NTransError(f"{frame.raw} has fewer than {MIN_MEASURED_PIXELS} measured pixels{outside}")
    for kind, path in job.outputs.items():
        save_result(path, _encode_output(kind, job, result, rgb, numbers))


def _encode_output(kind: str, job: _Job, result: Completion, rgb: Array, numbers: Array) -> bytes:
    """`numbers` are the depth file's, whose type and unit the depth keeps."""
    suffix = job.outputs[kind].suffix
    if kind == "uncertainty":
        return encode(suffix, result.uncertainty)
    if kind in ("depth", "trusted"):
        depth = result.depth if kind == "depth" else np.where(result.trusted, result.depth, np.float32(0))
        return encode(suffix, metres_to_numbers(depth, numbers, job.frame.units_per_metre))
    colour = result.image if job.mask else rgb
    if kind == "cloud":
        return encode_ply(result.points(), colour, result.uncertainty)
    return encode(suffix, side_by_side(colour, result) if kind == "picture" else colour)
