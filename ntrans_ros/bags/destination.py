"""Where a job's results go: nothing is replaced unasked, and nothing appears before it is whole."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ntrans_ros.bags.exports import FRAME_FOLDERS
from ntrans_ros.bags.job import Job
from ntrans_ros.bags.rosbag2 import METADATA, STORAGES, read_metadata, storage_suffix
from ntrans_ros.errors import NTransError

FINGERPRINT = "ntrans_fingerprint"


def is_done(job: Job) -> bool:
    """Whether the job's results are all there, made with the same weights and settings."""
    with suppress(NTransError):
        metadata = read_metadata(job.target)
        files = [job.frames, job.contact_sheet, *(job.target / name for name in metadata["relative_file_paths"])]
        same = (metadata.get("custom_data") or {}).get(FINGERPRINT) == job.fingerprint()
        return same and all(file.exists() for file in files if file)
    return False


def check_destinations(job: Job, sources: list[Path]) -> None:
    """Refuse results that would touch an input or one another, or replace what they may not."""
    replaceable: dict[Path | None, Callable[[Path], bool]] = {
        job.frames: lambda path: _holds_only(path, lambda file: file.name in (*FRAME_FOLDERS, "frames.csv")),
        job.contact_sheet: Path.is_file,
        job.target: _is_our_bag,
    }
    results = [path for path in (job.target, job.frames, job.contact_sheet) if path]
    for place, result in enumerate(results):
        for other in [*sources, *results[:place]]:
            if result.resolve().is_relative_to(other.resolve()) or other.resolve().is_relative_to(result.resolve()):
                raise NTransError(f"{result} overlaps {other}: choose another place for it")
        if not result.exists() or _holds_only(result, lambda _: False):
            continue
        if not job.overwrite:
            raise NTransError(f"{result} exists: choose another name, or add --overwrite")
        if not replaceable[result](result):
            raise NTransError(
                f"{result} is not an earlier result of ntrans, or holds more than one, so it is not replaced"
            )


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
def staged(result: Path) -> Iterator[Path]:
    """A path to build a result at. The result takes its place only if all went well."""
    result = result.resolve()
    result.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{result.name}.unfinished-", dir=result.parent) as folder:
        unfinished = Path(folder, "new", result.name)
        unfinished.parent.mkdir()
        yield unfinished
        if result.exists():
            result.rename(Path(folder, "replaced"))
        if unfinished.exists():
            unfinished.rename(result)


def _is_our_bag(folder: Path) -> bool:
    with suppress(NTransError, OSError):
        marked = FINGERPRINT in (read_metadata(folder).get("custom_data") or {})
        return marked and _holds_only(folder, lambda file: file.name == METADATA or storage_suffix(file) in STORAGES)
    return False


def _holds_only(folder: Path, is_expected: Callable[[Path], bool]) -> bool:
    return folder.is_dir() and all(map(is_expected, folder.iterdir()))
