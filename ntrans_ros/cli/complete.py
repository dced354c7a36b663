"""`ntrans complete`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ntrans_ros.cli.arguments import add_completer_options, add_depth_scale
from ntrans_ros.cli.common import open_completer, refuse_to_replace, report_faults
from ntrans_ros.errors import NTransError
from ntrans_ros.files.folders import frame_name, images_by_frame
from ntrans_ros.files.images import read_colour, read_depth, read_mask, write_image
from ntrans_ros.geometry.depth import MILLIMETRES, check_plausible, to_metres, to_uint16
from ntrans_ros.geometry.limits import MIN_MEASURED_PIXELS
from ntrans_ros.inference.completer import Completer
from ntrans_ros.products.pictures import side_by_side


class _Job(NamedTuple):
    inputs: dict[str, Path]
    """rgb, and perhaps depth and mask."""
    outputs: dict[str, Path]


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("rgb", type=Path, metavar="RGB", help="a colour or grey image, or a folder of them")
    parser.add_argument(
        "depth",
        type=Path,
        nargs="?",
        metavar="DEPTH",
        help="16-bit PNG or TIFF, float TIFF or .npy; or a folder. Without it, depth is estimated from colour alone",
    )
    parser.add_argument("-o", "--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--remove", type=Path, metavar="MASK", help="an image that marks an object; or a folder")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    add_depth_scale(parser)
    add_completer_options(parser)


def run(options: Namespace) -> None:
    """Complete every frame. A bad one is reported, and the others go on."""
    given = {"rgb": options.rgb, "depth": options.depth, "mask": options.remove}
    frames, faults = _find_frames({role: path for role, path in given.items() if path})
    jobs = [_Job(inputs, _outputs(inputs, options.out / name)) for name, inputs in frames.items()]
    outputs = [path for job in jobs for path in job.outputs.values()]
    if clashes := {path.resolve() for path in outputs} & {
        path.resolve() for job in jobs for path in job.inputs.values()
    }:
        raise NTransError(f"a result would replace the input {min(clashes)}: choose another -o")
    refuse_to_replace(outputs, options)
    completer = open_completer(options)
    done = 0
    for job in tqdm(jobs, unit="frame", disable=len(jobs) == 1 or None):
        try:
            _complete(completer, job, options.depth_scale)
            done += 1
        except NTransError as error:
            named = any(str(path) in str(error) for path in job.inputs.values())
            faults.append(str(error) if named else f"{job.inputs.get('depth', job.inputs['rgb'])}: {error}")
    if done:
        how = "" if options.depth else ", from colour alone"
        print(f"completed {done} frame{'s' * (done > 1)} into {options.out}{how}")
    report_faults(faults)


def _find_frames(given: dict[str, Path]) -> tuple[dict[str, dict[str, Path]], list[str]]:
    """Each frame's files by its name, and a line for each file that lacks a partner."""
    for path in given.values():
        if not path.exists():
            raise NTransError(f"{path} does not exist")
    rgb = given["rgb"]
    if given.get("depth", rgb).is_dir() != rgb.is_dir() or given.get("mask", rgb).is_dir() > rgb.is_dir():
        raise NTransError("RGB and DEPTH must be two files or two folders, and MASK a folder only if they are")
    if not rgb.is_dir():
        return {frame_name(given.get("depth", rgb)): given}, []
    folders = {role: images_by_frame(path) for role, path in given.items() if path.is_dir()}
    names = [name for name in folders["rgb"] if all(name in files for files in folders.values())]
    if not names:
        others = " and ".join(str(given[role]) for role in folders if role != "rgb")
        raise NTransError(
            f"no image in {rgb} has a partner of the same name in {others}" if others else f"{rgb} has no images"
        )
    frames = {name: given | {role: files[name] for role, files in folders.items()} for name in names}
    lonely = [path for files in folders.values() for name, path in files.items() if name not in frames]
    return frames, [f"{path} has no partner of the same name" for path in lonely]


def _outputs(inputs: dict[str, Path], prefix: Path) -> dict[str, Path]:
    suffix = inputs["depth"].suffix.lower() if "depth" in inputs else ""
    suffix = suffix if suffix in (".npy", ".tif", ".tiff") else ".png"
    suffixes = {"depth": suffix, "uncertainty": ".tiff" if suffix == ".png" else suffix, "picture": ".png"}
    suffixes |= {"image": ".png"} if "mask" in inputs else {}
    return {name: prefix.with_name(f"{prefix.name}_{name}{ending}") for name, ending in suffixes.items()}


def _complete(completer: Completer, job: _Job, depth_scale: float | None) -> None:
    rgb = read_colour(job.inputs["rgb"])
    depth = read_depth(job.inputs["depth"]) if "depth" in job.inputs else None
    metres = None if depth is None else to_metres(depth, depth_scale)
    if metres is not None and depth_scale is None:
        check_plausible(metres, "set --depth-scale to the number of depth units in a metre")
    completion = completer.complete(rgb, metres, remove=read_mask(job.inputs["mask"]) if "mask" in job.inputs else None)
    if depth is not None and not completion.measured.any():
        outside = " outside the mask" * ("mask" in job.inputs)
        raise NTransError(f"{job.inputs['depth']} has fewer than {MIN_MEASURED_PIXELS} measured pixels{outside}")
    # Depth goes back in the type and the unit that it came in.
    if depth is None or depth.dtype.kind == "u" or job.outputs["depth"].suffix == ".png":
        completed = to_uint16(completion.depth, depth_scale or MILLIMETRES)
    else:
        completed = completion.depth * (depth_scale or 1)
    job.outputs["depth"].parent.mkdir(parents=True, exist_ok=True)
    write_image(job.outputs["depth"], completed)
    write_image(job.outputs["uncertainty"], completion.uncertainty)
    if "image" in job.outputs:
        write_image(job.outputs["image"], rgb := completion.image)
    write_image(job.outputs["picture"], side_by_side(rgb, completion))
