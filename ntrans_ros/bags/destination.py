"""Where a job's results go: nothing is replaced unasked, and nothing appears before it is whole."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ntrans_ros.bags.job import Job
from ntrans_ros.bags.marks import Mark, bag_mark, frames_mark, mark_frames, mark_picture, picture_mark
from ntrans_ros.errors import NTransError
from ntrans_ros.files.saving import staged


def is_done(job: Job) -> bool:
    """Whether the job's results are all there, made by this release with the same input, weights and settings."""
    marks = (read_mark(result) for result, read_mark in _results(job))
    return all(mark and mark.fingerprint == job.fingerprint() for mark in marks)


def check_destinations(job: Job, sources: list[Path]) -> None:
    """Refuse results that would touch an input or one another, or replace what they may not."""
    taken = list(sources)
    for result, read_mark in _results(job):
        for other in taken:
            if result.resolve().is_relative_to(other.resolve()) or other.resolve().is_relative_to(result.resolve()):
                raise NTransError(f"{result} overlaps {other}: choose another place for it")
        taken.append(result)
        if not result.exists() or (result.is_dir() and not any(result.iterdir())):
            continue
        mark = read_mark(result)
        if not (mark and mark.untouched):
            raise NTransError(
                f"{result} exists, and is not an earlier result of ntrans or has been changed since, "
                "so it is not replaced, even with --overwrite: choose another name"
            )
        if not job.overwrite:
            made = "" if mark.fingerprint == job.fingerprint() else ", from another input, settings or release"
            raise NTransError(f"{result} exists{made}: choose another name, or add --overwrite")


def check_free_space(needs: dict[Path, float]) -> None:
    """`needs` holds the bytes that each folder will take."""
    for folder in needs:
        needed = sum(size for other, size in needs.items() if other.stat().st_dev == folder.stat().st_dev)
        if needed > (free := shutil.disk_usage(folder).free):
            raise NTransError(
                f"the results need about {needed / 1e6:,.0f} MB, and {folder.parent} has {free / 1e6:,.0f} MB free: "
                "try --compress, --depth-16bit, --only-new, fewer --outputs or a time range"
            )


@contextmanager
def staged_results(job: Job) -> Iterator[tuple[Path, Path | None, Path | None]]:
    """Paths to build the bag, the frames and the contact sheet at. They take their places only if all went well."""
    with ExitStack() as stack:
        bag = stack.enter_context(staged(job.target))  # staged first, so it appears last
        frames, sheet = (path and stack.enter_context(staged(path)) for path in (job.frames, job.contact_sheet))
        yield bag, frames, sheet
        if frames:
            mark_frames(frames, job.fingerprint())
        if sheet and sheet.exists():
            mark_picture(sheet, job.fingerprint())
        check_destinations(job, [job.source])  # again, because files may have appeared during a long run


def _results(job: Job) -> list[tuple[Path, Callable[[Path], Mark | None]]]:
    """Each result that the job asks for, and how to read its mark."""
    results = ((job.target, bag_mark), (job.frames, frames_mark), (job.contact_sheet, picture_mark))
    return [(path, read_mark) for path, read_mark in results if path]
