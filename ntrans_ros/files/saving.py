"""Saving results: nothing appears before it is whole, and only what ntrans made is ever replaced.

A hidden file beside the results holds a digest of each one's name and content. So it works for every format, and a
result that was edited since counts as the user's own.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ntrans_ros.errors import NTransError

_RECORD = ".ntrans-results"


def check_replaceable(paths: Iterable[Path], *, overwrite: bool) -> None:
    """Check, before any work is done, that results may be saved at these paths.

    Args:
        paths: Files or folders. Those that do not exist, and empty folders, are free.
        overwrite: Whether earlier results may be replaced.

    Raises:
        NTransError: Something is there that `new_result` did not save, or `overwrite` is false.
    """
    recorded = cache(_recorded)
    for path in paths:
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            continue
        real = path.resolve()
        if not overwrite:
            raise NTransError(f"{path} exists: choose another name, or add --overwrite")
        if not recorded(real.parent) or _digest(real) not in recorded(real.parent):
            raise NTransError(
                f"{path} is not a result of ntrans, or was changed since, so it is not replaced: "
                "choose another name, or delete it"
            )


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to build a file or a folder, which takes the place of `path` only if all went well."""
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=f"{real.name[:64]}.unfinished-", dir=real.parent) as folder:
            unfinished = Path(folder, "new", real.name)
            unfinished.parent.mkdir()
            yield unfinished
            if real.is_dir() and unfinished.is_dir():
                real.rename(Path(folder, "replaced"))
            if unfinished.exists():
                unfinished.replace(real)
    except OSError as error:
        if error.filename and ".unfinished-" not in str(error.filename):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error  # a full disk names no file


@contextmanager
def new_result(path: Path) -> Iterator[Path]:
    """As `staged`, and a later run with --overwrite may replace the result."""
    with staged(path) as unfinished:
        yield unfinished
        with (path.resolve().parent / _RECORD).open("a") as record:
            record.write(f"\n{_digest(unfinished)}")


def save_result(path: Path, content: bytes) -> None:
    """Save one file through `new_result`."""
    with new_result(path) as unfinished:
        unfinished.write_bytes(content)


def _recorded(folder: Path) -> set[str]:
    record = folder / _RECORD
    return set(record.read_text(errors="replace").split()) if record.is_file() else set()


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
        digest.update(os.fsencode(file.relative_to(path.parent)))
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
