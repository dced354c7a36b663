"""`ntrans eval` on a data set of a lidar's scans, and with `--lidar-rooms`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from ntrans_ros.cli.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.lidar import hidden_rings, rendered_rooms, score_trial
from ntrans_ros.evaluation.report import Section
from ntrans_ros.evaluation.tables import tables
from ntrans_ros.files.scan_sets import is_scan_set

_NOT_FOR_SCANS = ("predictions", "export_inputs", "depth_scale", "depth_is", "align", "robustness", "obstacles")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare --lidar-rooms."""
    lidar = parser.add_argument_group("lidar")
    lidar.add_argument("--lidar-rooms", type=int, default=0, metavar="COUNT", help="score scans of rendered rooms")


def is_asked_for(options: Namespace) -> bool:
    """Whether there are scans to score."""
    return bool(options.lidar_rooms) or any(map(is_scan_set, options.data))


def check(options: Namespace) -> None:
    """Refuse options that would be ignored."""
    if options.lidar_rooms < 0:
        raise NTransError(f"--lidar-rooms must be positive, not {options.lidar_rooms}")
    others = any(getattr(options, name) for name in (*_NOT_FOR_SCANS, "video", "rendered", "meshes"))
    if others or options.task != "complete" or not all(map(is_scan_set, options.data)):
        raise NTransError("a lidar's scans are scored apart from other data, and only with --baselines, --json, --html")


def sections(options: Namespace) -> Iterator[Section]:
    """Score each data set and the rooms, and print their averages."""
    completer = open_completer(options)
    trials = {str(folder): hidden_rings(folder) for folder in options.data}
    if options.lidar_rooms:
        trials["rendered rooms"] = rendered_rooms(options.lidar_rooms)
    for title, each in trials.items():
        section = Section(title, bool(options.html))
        for trial in each:
            for scored in score_trial(trial, completer, baselines=options.baselines):
                section.add(scored)
        if not section.frames:
            raise NTransError(f"there is nothing to score in {title}: no scan has points inside its picture")
        print(f"\n{title}", tables(section.frames)[0].text(), sep="\n\n")
        yield section
