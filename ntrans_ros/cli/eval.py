"""`ntrans eval`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ntrans_ros.cli.arguments import add_completer_options, add_depth_scale
from ntrans_ros.cli.common import open_completer, refuse_to_replace
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.accuracy import Protocol, score_data_set
from ntrans_ros.evaluation.methods import Method, baseline_methods, model_method, network_alone, saved_predictions
from ntrans_ros.evaluation.navigation import score_navigation
from ntrans_ros.evaluation.report import Section, html_report
from ntrans_ros.evaluation.tables import by_method, means, tables
from ntrans_ros.inference.completer import Completer
from ntrans_ros.stream.settings import Settings

_TASKS = {
    "complete": "Missing depth is completed.",
    "colour": "Depth is estimated from colour alone.",
    "remove": "Objects are pasted over the frames, and the depth behind them is scored.",
}
_OBSTACLE_SHARES = {
    "hidden pixels recovered as obstacles": ("recovered", "hidden"),
    "filled marking voxels with no true surface within 15 cm": ("phantom", "filled"),
    "voxels with none within 15 cm in the frame before": ("all new", "all"),
    "the same, from measured pixels alone": ("measured new", "measured"),
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a data set, in our layout or iBims-1's")
    parser.add_argument("--task", choices=("complete", "colour", "remove"), default="complete")
    parser.add_argument("--baselines", action="store_true", help="also score the nearest pixel and cv2.inpaint")
    parser.add_argument(
        "--predictions", type=Path, action="append", default=[], metavar="FOLDER", help="score these, not the model"
    )
    parser.add_argument("--align", action="store_true", help="align predictions that have no scale")
    parser.add_argument("--robustness", action="store_true", help="also score flipped and recoloured frames")
    parser.add_argument("--no-geometry", action="store_true", help="leave out planes and edges, which are slow")
    parser.add_argument("--obstacles", action="store_true", help="score the obstacle cloud instead of the depth")
    parser.add_argument("--json", type=Path, help="write the means and every frame's scores here")
    parser.add_argument("--html", type=Path, help="write a report with plots and the worst frames here")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier reports")
    add_depth_scale(parser)
    add_completer_options(parser)


def run(options: Namespace) -> None:
    """Print tables for each data set, and write the reports that were asked for."""
    _check(options)
    report: dict[str, object]
    if options.obstacles:
        completer = open_completer(options)
        report = {str(folder): _score_obstacles(folder, completer) for folder in options.data}
    else:
        methods = _methods(options)
        sections = [_score_depth(folder, methods, options) for folder in options.data]
        report = {section.title: _as_json(section) for section in sections}
        if options.html:
            protocol = _TASKS[options.task] + " Predictions are aligned by a similarity transform." * options.align
            options.html.write_text(html_report(sections, protocol), encoding="utf-8", errors="replace")
    if options.json:
        options.json.write_text(json.dumps(report, indent=1))


def _check(options: Namespace) -> None:
    if options.predictions and (options.robustness or options.task == "remove" or len(options.data) > 1):
        raise NTransError(
            "--predictions are of one data set as it is: they take neither --robustness nor --task remove"
        )
    if options.obstacles and (options.predictions or options.html or options.task != "complete"):
        raise NTransError("--obstacles scores only the model's completion, as a table or --json")
    reports = [path for path in (options.json, options.html) if path]
    refuse_to_replace(reports, options)
    for path in reports:
        path.parent.mkdir(parents=True, exist_ok=True)


def _methods(options: Namespace) -> dict[str, Method]:
    colour_only = options.task == "colour"
    methods = {str(folder): saved_predictions(folder, options.depth_scale) for folder in options.predictions}
    if not methods:
        completer = open_completer(options)
        methods["ntrans"] = model_method(completer, colour_only=colour_only)
        if options.baselines and options.task == "remove":
            methods["the network alone"] = network_alone(completer)
    return methods | (baseline_methods(colour_only=colour_only) if options.baselines else {})


def _score_depth(folder: Path, methods: dict[str, Method], options: Namespace) -> Section:
    protocol = Protocol(options.task, options.align, not options.no_geometry, options.robustness)
    section = Section(str(folder), pictured=bool(options.html))
    for scored in score_data_set(folder, methods, protocol):
        section.add(scored)
    if not section.frames:
        raise NTransError(f"there is nothing to score in {folder}: no pixel is missing in raw/ and known in depth/")
    print(f"\n{folder}", *(table.text() for table in tables(section.frames)), sep="\n\n")
    return section


def _as_json(section: Section) -> dict[str, object]:
    return {
        "means": {method: means(frame.scores for frame in own) for method, own in by_method(section.frames).items()},
        "frames": [frame._asdict() for frame in section.frames],
    }


def _score_obstacles(folder: Path, completer: Completer) -> dict[str, object]:
    frames = list(score_navigation(folder, completer, Settings()))
    print(f"\n{folder}")
    for label, (part, whole) in _OBSTACLE_SHARES.items():
        if total := sum(frame.get(whole, 0) for frame in frames):
            print(f"{label:60}{sum(frame.get(part, 0) for frame in frames) / total:8.2%} of {total}")
    return {"frames": frames}
