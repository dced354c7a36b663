"""`ntrans eval --video` and `--rendered`: steadied video beside single frames, and the meshes that they make."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from ntrans_ros.cli.common import open_completer
from ntrans_ros.errors import NTransError
from ntrans_ros.evaluation.tables import Table, means
from ntrans_ros.evaluation.video import (
    WARM_UP,
    Footage,
    Scores,
    read_video,
    rendered_video,
    score_passing_holes,
    score_video,
)
from ntrans_ros.files.folders import list_data_set

_TITLES = {
    "flicker": "flicker",
    "rel": "REL",
    "moving_rel": "REL, moving things",
    "hole_rel": "REL in the holes",
    "coverage": "in 2 sigma",
    "recovered": "recovered",
    "phantom": "phantom",
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options for video."""
    video = parser.add_argument_group("video")
    video.add_argument("--video", action="store_true", help="each DATA is one video: score how steady it becomes")
    video.add_argument("--rendered", type=int, default=0, metavar="COUNT", help="score so many rendered videos")
    video.add_argument("--meshes", action="store_true", help="score the meshes of the rendered videos instead")


def check(options: Namespace) -> None:
    """Refuse options that would be ignored."""
    if options.rendered < 0:
        raise NTransError(f"--rendered must be positive, not {options.rendered}")
    if not (options.data or options.rendered or options.obstacles):
        raise NTransError("name a data set, or ask for --rendered videos or the course of --obstacles")
    if options.meshes and not options.rendered:
        raise NTransError("--meshes needs --rendered, since it takes the true depth and poses")
    if options.rendered and options.data and not options.video:
        raise NTransError("--rendered takes no data set, unless --video says that it is a video")
    others = ("baselines", "predictions", "align", "robustness", "obstacles", "html", "export_inputs")
    for_frames = any(getattr(options, name) for name in others) or options.task != "complete"
    if (options.video or options.rendered) and (for_frames or options.depth_is == "truth"):
        raise NTransError("videos are scored only as the model repairs a sensor's depth, as tables or --json")


def report(options: Namespace) -> dict[str, object]:
    """Print the tables, and return each video's scores."""
    listed = {folder: list_data_set(folder, depth_scale=options.depth_scale, depth_is="raw") for folder in options.data}
    for folder, frames in listed.items():
        if len(frames) <= WARM_UP:
            raise NTransError(f"{folder} has {len(frames)} frames, and a video's first {WARM_UP} are not scored")
    if options.meshes:
        from ntrans_ros.evaluation.meshes import score_meshes  # Open3D may be missing, so before any work
    completer, found = open_completer(options), dict[str, object]()

    def both(video: Sequence[Footage]) -> dict[str, Scores]:
        return {"as it is": score_video(completer, video), "with passing holes": score_passing_holes(completer, video)}

    def show(title: str, videos: list[dict[str, Scores]]) -> None:
        found[title] = videos
        for name in videos[0]:
            print("\n" + _table(f"{title}, {name}", [video[name] for video in videos]).text(), flush=True)

    for folder, frames in listed.items():
        show(str(folder), [both(read_video(frames))])
    numbers = range(options.rendered)
    if options.meshes:
        show("rendered", [{"meshes": score_meshes(completer, rendered_video(n, movers=False))} for n in numbers])
    elif numbers:
        show("rendered", [both(rendered_video(number)) for number in numbers])
    return found


def _table(title: str, videos: list[Scores]) -> Table:
    found = {method: means(video[method] for video in videos) for method in videos[0]}
    names = [name for name in _TITLES if all(name in scores for scores in found.values())]
    rows = [[method, *(f"{scores[name]:.2%}" for name in names)] for method, scores in found.items()]
    if single := found.get("single"):
        ratios = (f"{found['steady'][n] / single[n]:.2f}" if single[n] and n != "coverage" else "" for n in names)
        rows.append(["steady / single", *ratios])
    return Table(title, [["", *(_TITLES[name] for name in names)], *rows])
