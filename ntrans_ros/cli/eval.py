"""`ntrans eval`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from itertools import permutations
from pathlib import Path

from ntrans_ros.cli import eval_lidar, eval_obstacles, eval_video
from ntrans_ros.cli.arguments import add_completer_options, add_depth_scale, positive_number
from ntrans_ros.cli.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.accuracy import score_data_set
from ntrans_ros.evaluation.cases import Cases, Protocol, export_cases, list_cases
from ntrans_ros.evaluation.methods import (
    Method,
    baseline_methods,
    model_method,
    network_alone,
    realsense_spatial,
    saved_predictions,
)
from ntrans_ros.evaluation.report import Section, html_report
from ntrans_ros.evaluation.tables import by_method, means, tables
from ntrans_ros.files.saving import check_replaceable, save_result

_TASKS = {
    "complete": "Missing depth is completed.",
    "repair": "The sensor's depth is repaired, and every pixel is scored.",
    "enlarge": "Depth at a quarter of the width and height is enlarged.",
    "colour": "Depth is estimated from colour alone.",
    "remove": "Objects are pasted over the frames, and the depth behind them is scored.",
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("data", type=Path, nargs="*", metavar="DATA", help="a data set")
    add_depth_scale(parser)
    parser.add_argument("--depth-is", choices=("raw", "truth"), help="what depth/ holds in a set with no raw/")

    scoring = parser.add_argument_group("what is scored")
    scoring.add_argument("--task", choices=_TASKS, default="complete", help="default: %(default)s")
    scoring.add_argument("--baselines", action="store_true", help="also score the usual filters")
    scoring.add_argument(
        "--predictions", type=Path, action="append", default=[], metavar="FOLDER", help="score these, not the model"
    )
    scoring.add_argument(
        "--prediction-scale", type=positive_number, metavar="UNITS", help="the predictions' units in a metre"
    )
    scoring.add_argument("--align", action="store_true", help="align predictions that have no scale")
    scoring.add_argument("--robustness", action="store_true", help="also score flipped and recoloured frames")
    scoring.add_argument("--no-geometry", action="store_true", help="leave out planes and edges, which are slow")

    eval_obstacles.add_arguments(parser)
    eval_video.add_arguments(parser)
    eval_lidar.add_arguments(parser)

    results = parser.add_argument_group("results")
    results.add_argument("--json", type=Path, help="write the means and every frame's scores here")
    results.add_argument("--html", type=Path, help="write a report with plots and the worst frames here")
    results.add_argument(
        "--export-inputs", type=Path, metavar="FOLDER", help="save the inputs and the truth for another method"
    )
    results.add_argument("--overwrite", action="store_true", help="replace earlier results")
    add_completer_options(parser)


def run(options: Namespace) -> None:
    """Print tables for each data set, and write the reports that were asked for."""
    _check(options)
    if eval_lidar.is_asked_for(options):
        report = _report(list(eval_lidar.sections(options)), "A lidar's scans are completed.", options.html)
    elif options.video or options.rendered:
        report = eval_video.report(options)
    else:
        report = eval_obstacles.report(options) if options.obstacles else _depth_report(options)
    if options.json:
        save_result(options.json, json.dumps(report, indent=1).encode())


def _check(options: Namespace) -> None:
    (eval_lidar if eval_lidar.is_asked_for(options) else eval_video).check(options)
    eval_obstacles.check(options)
    if options.predictions and (options.robustness or options.task == "remove" or len(options.data) > 1):
        raise NTransError(
            "--predictions are of one data set as it is: they take neither --robustness nor --task remove"
        )
    if options.predictions and options.depth_scale and not options.prediction_scale:
        raise NTransError("--depth-scale is the data set's unit: give the predictions' with --prediction-scale")
    if options.prediction_scale and not options.predictions:
        raise NTransError("--prediction-scale needs --predictions")
    if options.export_inputs and (options.task == "remove" or len(options.data) > 1):
        raise NTransError("--export-inputs takes one data set, and any task but remove")
    results = [path for path in (options.json, options.html, options.picture, options.export_inputs) if path]
    for result, other in permutations(results, 2):
        if result.resolve().is_relative_to(other.resolve()):
            raise NTransError(f"{result} overlaps {other}: choose another place for it")
    check_replaceable(results, overwrite=options.overwrite)


def _depth_report(options: Namespace) -> dict[str, object]:
    protocol = Protocol(
        options.task, options.align, not options.no_geometry, options.robustness, options.depth_scale, options.depth_is
    )
    data_sets = {folder: list_cases(folder, protocol) for folder in options.data}
    first = data_sets[options.data[0]]
    if options.predictions and not first.has_truth and options.task in ("complete", "enlarge"):
        raise NTransError(
            f"{options.data[0]} has no truth, so predictions made from it have seen the pixels that are scored: "
            "save fair inputs with --export-inputs FOLDER, predict from those, and score against FOLDER"
        )
    methods = _methods(options)
    if options.export_inputs:
        export_cases((read() for read in first.readers), options.export_inputs)
    sections = []
    for folder, cases in data_sets.items():
        sections.append(section := _score_depth(folder, methods, protocol, pictured=bool(options.html)))
        print(
            f"\n{folder}{_note(cases, options.task)}", *(table.text() for table in tables(section.frames)), sep="\n\n"
        )
    summary = _TASKS[options.task] + " Predictions are aligned by a similarity transform." * options.align
    return _report(sections, summary, options.html)


def _report(sections: list[Section], summary: str, html: Path | None) -> dict[str, object]:
    if html:
        save_result(html, html_report(sections, summary).encode(errors="replace"))
    return {section.title: _as_json(section) for section in sections}


def _note(cases: Cases, task: str) -> str:
    """How the input came about, where the data set does not hold it."""
    if task not in ("complete", "remove") or (cases.has_raw and cases.has_truth):
        return ""
    if cases.has_raw:
        return " has no truth, so some of its readings are hidden and then asked for"
    return " has only the truth, so a method gets 500 of its pixels"


def _methods(options: Namespace) -> dict[str, Method]:
    methods = {str(folder): saved_predictions(folder, options.prediction_scale) for folder in options.predictions}
    if not methods:
        completer = open_completer(options)
        methods["ntrans"] = model_method(completer, colour_only=options.task == "colour")
        if options.baselines and options.task == "remove":
            methods["the network alone"] = network_alone(completer)
    if options.baselines:
        methods |= baseline_methods(options.task)
    if options.baselines and options.task == "repair":
        try:
            methods["RealSense spatial"] = realsense_spatial()
        except ImportError as error:
            print(f"the RealSense baseline needs the extra ntrans_ros[realsense] ({error})", file=sys.stderr)
    return methods


def _score_depth(folder: Path, methods: dict[str, Method], protocol: Protocol, *, pictured: bool) -> Section:
    section = Section(str(folder), pictured)
    for scored in score_data_set(folder, methods, protocol):
        section.add(scored)
    if not section.frames:
        raise NTransError(
            f"there is nothing to score in {folder}: no pixel is missing in raw/ and known in depth/ "
            "(--task repair scores every pixel)"
        )
    return section


def _as_json(section: Section) -> dict[str, object]:
    return {
        "means": {method: means(frame.scores for frame in own) for method, own in by_method(section.frames).items()},
        "frames": [frame._asdict() for frame in section.frames],
    }
