"""`ntrans complete`."""

import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ntrans_ros.commands.common import open_completer, refuse_to_replace
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import frame_name, images_by_frame
from ntrans_ros.files.images import read_colour, read_depth, write_image
from ntrans_ros.pipeline.completer import Completer
from ntrans_ros.pipeline.depth import MILLIMETRES, check_plausible, to_metres, to_uint16
from ntrans_ros.pipeline.limits import MIN_MEASURED_PIXELS
from ntrans_ros.pipeline.pictures import side_by_side


class _Job(NamedTuple):
    rgb: Path
    depth: Path
    completed: Path
    uncertainty: Path
    picture: Path


def run(options: Namespace) -> None:
    """Complete every pair. A bad one is reported, and the others go on."""
    if options.depth_scale is not None and not 0 < options.depth_scale < math.inf:
        raise NTransError(f"--depth-scale must be positive, not {options.depth_scale}")
    pairs, faults = _find_pairs(options.rgb, options.depth)
    jobs = [_plan(rgb, depth, options.out / name) for name, (rgb, depth) in pairs.items()]
    outputs = [path for job in jobs for path in job[2:]]
    if clashes := {path.resolve() for path in outputs} & {path.resolve() for job in jobs for path in job[:2]}:
        raise NTransError(f"a result would replace the input {min(clashes)}: choose another -o")
    refuse_to_replace(outputs, options)
    completer = open_completer(options)
    done = 0
    for job in tqdm(jobs, unit="frame", disable=len(jobs) == 1 or None):
        try:
            _complete(completer, job, options.depth_scale)
            done += 1
        except NTransError as error:
            faults.append(str(error) if any(str(path) in str(error) for path in job[:2]) else f"{job.depth}: {error}")
    if done:
        print(f"completed {done} frame{'s' * (done > 1)} into {options.out}")
    if faults:
        sys.stderr.writelines(f"ntrans: {fault}\n" for fault in faults[:-1])
        raise NTransError(faults[-1])


def _find_pairs(rgb: Path, depth: Path) -> tuple[dict[str, tuple[Path, Path]], list[str]]:
    """The pairs by frame name, and a line for each file that has no partner."""
    for path in (rgb, depth):
        if not path.exists():
            raise NTransError(f"{path} does not exist")
    if rgb.is_dir() != depth.is_dir():
        raise NTransError("RGB and DEPTH must be two files or two folders")
    if not rgb.is_dir():
        return {frame_name(depth): (rgb, depth)}, []
    colours, depths = images_by_frame(rgb), images_by_frame(depth)
    pairs = {name: (path, depths[name]) for name, path in colours.items() if name in depths}
    if not pairs:
        raise NTransError(f"no image in {rgb} has a partner of the same name in {depth}")
    lonely = [path for name, path in (colours | depths).items() if name not in pairs]
    return pairs, [f"{path} has no partner of the same name" for path in lonely]


def _plan(rgb: Path, depth: Path, prefix: Path) -> _Job:
    suffix = depth.suffix.lower() if depth.suffix.lower() in (".npy", ".tif", ".tiff") else ".png"
    float_suffix = ".tiff" if suffix == ".png" else suffix
    endings = (f"_depth{suffix}", f"_uncertainty{float_suffix}", "_picture.png")
    return _Job(rgb, depth, *(prefix.with_name(prefix.name + ending) for ending in endings))


def _complete(completer: Completer, job: _Job, depth_scale: float | None) -> None:
    rgb, depth = read_colour(job.rgb), read_depth(job.depth)
    metres = to_metres(depth, depth_scale)
    if depth_scale is None:
        check_plausible(metres, "set --depth-scale to the number of depth units in a metre")
    completion = completer.complete(rgb, metres)
    if not completion.measured.any():
        raise NTransError(f"{job.depth} has fewer than {MIN_MEASURED_PIXELS} measured pixels")
    # Depth goes back in the type and the unit that it came in.
    if depth.dtype.kind == "u" or job.completed.suffix == ".png":
        completed = to_uint16(completion.depth, depth_scale or MILLIMETRES)
    else:
        completed = completion.depth * (depth_scale or 1)
    job.completed.parent.mkdir(parents=True, exist_ok=True)
    write_image(job.completed, completed)
    write_image(job.uncertainty, completion.uncertainty)
    write_image(job.picture, side_by_side(rgb, completion))
