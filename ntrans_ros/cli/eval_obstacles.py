"""`ntrans eval --obstacles`: the costmap on the obstacle course, or the obstacle cloud on data sets."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ntrans_ros.cli.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.navigation import score_navigation
from ntrans_ros.files.folders import list_data_set
from ntrans_ros.files.images import write_image
from ntrans_ros.files.saving import new_result
from ntrans_ros.inference.completer import Completer
from ntrans_ros.stream.settings import Settings

_VARIATIONS = 20
_OBSTACLE_SHARES = {
    "hidden pixels recovered as obstacles": ("recovered", "hidden"),
    "filled marking voxels with no true surface within 15 cm": ("phantom", "filled"),
    "voxels with none within 15 cm in the frame before": ("all new", "all"),
    "the same, from measured pixels alone": ("measured new", "measured"),
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options for obstacles."""
    group = parser.add_argument_group("obstacles")
    group.add_argument(
        "--obstacles", action="store_true", help="score the costmap on a rendered course, or the obstacle cloud on DATA"
    )
    group.add_argument("--variations", type=int, metavar="N", help=f"of each scene (default: {_VARIATIONS})")
    group.add_argument("--picture", type=Path, metavar="PNG", help="draw the course's scenes and their maps here")


def check(options: Namespace) -> None:
    """Refuse options that would be ignored."""
    others = options.predictions, options.html, options.export_inputs, options.depth_scale, options.depth_is
    if options.obstacles and (any(others) or options.task != "complete"):
        raise NTransError("--obstacles scores only the model's completion of a set as it is, as a table or --json")
    if (options.variations is not None or options.picture) and (options.data or not options.obstacles):
        raise NTransError("--variations and --picture are for the obstacle course: give --obstacles, and no data set")
    if options.variations is not None and options.variations < 1:
        raise NTransError(f"--variations must be positive, not {options.variations}")
    if options.picture and options.picture.suffix.lower() != ".png":
        raise NTransError(f"--picture must end in .png, not {options.picture.name!r}")


def report(options: Namespace) -> dict[str, object]:
    """Print the scores, and return those of each frame or variation."""
    completer = open_completer(options)
    if not options.data:
        return _score_course(options.variations or _VARIATIONS, options.picture, completer)
    return {str(folder): _score_obstacles(folder, completer) for folder in options.data}


def _score_course(variations: int, picture: Path | None, completer: Completer) -> dict[str, object]:
    # The course is rendered with torch, which a data set's scores do not need.
    from ntrans_ros.evaluation.course import Drive, course_table, drive_course
    from ntrans_ros.evaluation.course_picture import course_picture

    outcomes: dict[str, list[dict[str, bool]]] = {}
    firsts: dict[str, Drive] = {}
    for drive in drive_course(variations, completer):
        outcomes.setdefault(drive.scene, []).append(drive.passed)
        firsts.setdefault(drive.scene, drive)
    print(course_table(outcomes).text())
    if picture:
        with new_result(picture) as unfinished:
            write_image(unfinished, course_picture(list(firsts.values())))
    return {"course": outcomes}


def _score_obstacles(folder: Path, completer: Completer) -> dict[str, object]:
    if any(frame.units_per_metre for frame in list_data_set(folder)):
        raise NTransError(f"--obstacles takes integer millimetres or float metres, and {folder} states its own unit")
    frames = list(score_navigation(folder, completer, Settings()))
    print(f"\n{folder}")
    for label, (part, whole) in _OBSTACLE_SHARES.items():
        if total := sum(frame.get(whole, 0) for frame in frames):
            print(f"{label:60}{sum(frame.get(part, 0) for frame in frames) / total:8.2%} of {total}")
    return {"frames": frames}
