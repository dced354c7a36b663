"""`ntrans bag`."""

import math
import signal
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ntrans_ros.allocator import tune_process
from ntrans_ros.bags.destination import check_destinations, is_done
from ntrans_ros.bags.discovery import Inputs
from ntrans_ros.bags.job import Job, Summary
from ntrans_ros.bags.parameters import load_settings
from ntrans_ros.bags.process import process_bag
from ntrans_ros.bags.reader import locate
from ntrans_ros.bags.rosbag2 import METADATA
from ntrans_ros.cli.arguments import add_repair_options, add_weights
from ntrans_ros.cli.common import report_faults
from ntrans_ros.errors import NTransError
from ntrans_ros.inference.graphs import graphs_for
from ntrans_ros.inference.options import DEFAULT_THREADS
from ntrans_ros.stream.outputs import REMOVED_TOPICS, TOPICS

_CONNECTING_SECONDS = 10


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "bags", type=Path, nargs="+", metavar="IN", help="a rosbag2 folder, or a .mcap, .db3 or .bag file"
    )
    parser.add_argument("out", type=Path, metavar="OUT", help="the new bag; with several, the folder for them")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")
    add_weights(parser)
    add_repair_options(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the bags over a Dask cluster")

    topics = parser.add_argument_group("input topics (default: found in the bag)")
    for role in ("rgb", "depth", "rgb-info", "depth-info"):
        topics.add_argument(f"--{role}", metavar="TOPIC")
    topics.add_argument("--points", metavar="TOPIC", help="a lidar's PointCloud2, in place of --depth")
    topics.add_argument("--mask", metavar="TOPIC", help="objects to remove, for /ntrans/removed/; only if given")

    parameters = parser.add_argument_group("the node's parameters")
    parameters.add_argument("--params-file", type=Path, metavar="YAML")
    parameters.add_argument("-p", "--param", action="append", default=[], metavar="NAME:=VALUE")
    parameters.add_argument("--device", help="auto (default), cpu, cuda or cuda:N")
    parameters.add_argument("--threads", type=int, help=f"frames completed at once (default: {DEFAULT_THREADS})")

    results = parser.add_argument_group("results")
    results.add_argument(
        "--outputs",
        type=lambda text: text.split(","),
        default="depth,uncertainty,camera_info",
        metavar="A,B",
        help="the node's topics to write (default: %(default)s)",
    )
    results.add_argument(
        "--start", type=float, default=0.0, metavar="SECONDS", help="leave out what was recorded earlier"
    )
    results.add_argument("--end", type=float, metavar="SECONDS", help="leave out what was recorded later")
    results.add_argument("--only-new", action="store_true", help="leave out the original topics")
    results.add_argument("--compress", action="store_true", help="with zstd")
    results.add_argument("--depth-16bit", action="store_true", help="write depth as 16UC1 millimetres")
    results.add_argument("--frames", type=Path, metavar="FOLDER", help="also write PNGs for `ntrans train` and `eval`")
    results.add_argument("--contact-sheet", type=Path, metavar="PNG", help="also write a picture of six frames")


def run(options: Namespace) -> None:
    """Process each bag that is not done yet. One that fails is reported, and the others go on."""
    jobs = _plan(options)
    pending = []
    for job in jobs:
        if not job.overwrite and is_done(job):
            print(f"{job.target}: skipped, already done with these weights and settings")
        else:
            check_destinations(job, [other.source for other in jobs])
            pending.append(job)
    faults = []
    former = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished results are removed
    try:
        results = _on_cluster(pending, options.scheduler) if options.scheduler else _here(pending)
        for job, result in results:
            if isinstance(result, Summary):
                tqdm.write("\n  ".join([f"{job.target}:", *result.lines()]))
            else:
                faults.append(result if str(job.source) in result else f"{job.source}: {result}")
    finally:
        signal.signal(signal.SIGTERM, former)
    report_faults(faults)


def _attempt(job: Job, *, progress: bool = False) -> Summary | str:
    try:
        return process_bag(job, progress=progress)
    except (NTransError, OSError) as error:
        return str(error)


def _here(jobs: list[Job]) -> Iterator[tuple[Job, Summary | str]]:
    tune_process()
    return ((job, _attempt(job, progress=True)) for job in jobs)


def _on_cluster(jobs: list[Job], scheduler: str) -> Iterator[tuple[Job, Summary | str]]:
    from distributed import Client, KilledWorker, as_completed

    with Client(scheduler, timeout=_CONNECTING_SECONDS) as client:
        job_of = {client.submit(_attempt, job, pure=False): job for job in jobs}
        for future in tqdm(as_completed(job_of), total=len(jobs), unit="bag", leave=False, disable=None):
            try:
                yield job_of[future], future.result()
            except KilledWorker:
                yield job_of[future], "the workers that took this bag died"


def _plan(options: Namespace) -> list[Job]:
    def place(path: Path) -> Path:
        return path.resolve() if options.scheduler else path  # workers have another working folder

    if unknown := set(options.outputs) - set(TOPICS):
        raise NTransError(f"--outputs has no {min(unknown)!r}: choose from {', '.join(sorted(TOPICS))}")
    if not 0 <= options.start < (math.inf if options.end is None else options.end) or options.end == math.inf:
        raise NTransError("--start and --end are seconds from the bag's start, and --end must be the later")
    if options.contact_sheet and options.contact_sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise NTransError(f"--contact-sheet must name a .png or .jpg file, not {options.contact_sheet}")
    flags = {"device": options.device, "threads": options.threads, "weights": options.weights and str(options.weights)}
    flags |= {"keep_measured": options.keep_measured, "max_relative_uncertainty": options.max_relative_uncertainty}
    flags["output_encoding"] = "16UC1" if options.depth_16bit else None
    settings = load_settings(options.params_file, options.param)
    settings = settings.changed({name: value for name, value in flags.items() if value is not None})
    if settings.weights:
        settings = replace(settings, weights=str(place(Path(settings.weights))))
        graphs_for(Path(settings.weights))  # one error, not one for each bag

    sources = [place(locate(path)) for path in options.bags]
    job = Job(
        sources[0],
        place(options.out),
        settings,
        Inputs(*(getattr(options, role) for role in Inputs._fields)),
        (*dict.fromkeys(options.outputs), *(REMOVED_TOPICS if options.mask else ())),
        frames=options.frames and place(options.frames),
        contact_sheet=options.contact_sheet and place(options.contact_sheet),
        **{name: getattr(options, name) for name in ("start", "end", "only_new", "compress", "overwrite")},
    )
    return [job] if len(sources) == 1 else _one_for_each(job, sources)


def _one_for_each(job: Job, sources: list[Path]) -> list[Job]:
    if job.target.is_file() or (job.target / METADATA).exists():
        raise NTransError(
            f"with several bags the last argument is the folder for the results, not the bag {job.target}"
        )
    jobs: dict[str, Job] = {}
    for source in sources:
        name = source.resolve().name if source.is_dir() else Path(source.name.removesuffix(".zstd")).stem
        if name in jobs:
            raise NTransError(f"{jobs[name].source} and {source} would both be written to {job.target / name}")
        sheet = job.contact_sheet and job.contact_sheet.with_stem(f"{job.contact_sheet.stem}_{name}")
        frames = job.frames and job.frames / name
        jobs[name] = replace(job, source=source, target=job.target / name, frames=frames, contact_sheet=sheet)
    return list(jobs.values())
