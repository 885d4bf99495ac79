"""The cache of prepared corpora: one folder for each content, which appears whole or not at all."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from multirun_designs import UserError
from multirun_designs.app import write_text
from nmt_lab.data.corpus import MANIFEST

LARGE_BYTES = 1 << 24
SETTLED_SECONDS = 3  # longer than the tick of any file system's clock


def cache_root(configured: str | None) -> Path:
    chosen = configured or os.environ.get("NMT_LAB_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("nmt_lab")


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def content_hash(path: Path, root: Path) -> str:
    """SHA-256 of a file. That of a large one is remembered until its status changes.

    The status includes the change time, which no editor or copy can set back.
    """
    try:
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        memo = root / "hashes" / fingerprint([str(path.resolve()), stamp])
        if memo.is_file():
            return memo.read_text()
        settled = time.time() - status.st_ctime > SETTLED_SECONDS
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    if settled and status.st_size >= LARGE_BYTES and os.access(root, os.W_OK):
        write_text(memo, digest)
    return digest


def refuse_change(download: Path, digest: str, name: str) -> None:
    """Record a download's SHA-256 at first use, as `sha256sum` would, and hold it to that."""
    record = download.with_name(f"{download.name}.sha256")
    if not record.is_file():
        if os.access(record.parent, os.W_OK):
            write_text(record, f"{digest}  {download.name}\n")
    elif not record.read_bytes().startswith(digest.encode()):
        again = "Delete the file to download it again. " if download.exists() else ""
        raise UserError(
            f"{name} has changed since its first use: its SHA-256 is now {digest}. {again}To "
            f"accept other text, on which scores are not comparable, delete {record}."
        )


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Hold the lock for `path`. The system frees it if the process dies."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield
    except OSError as error:
        raise UserError(
            f"Cannot write to the corpus cache at {path.parent}: {error.strerror or error}. "
            "Free some space, or choose another folder with data.cache=DIR or NMT_LAB_CACHE."
        ) from None


def ensure(folder: Path, fill: Callable[[Path], None]) -> None:
    """Have `fill` write the folder, unless it is there or another process is writing it."""
    if _is_whole(folder):
        return
    with exclusively(folder):
        if _is_whole(folder):
            return
        scratch = folder.with_name(f".{folder.name}.partial")
        for stale in (scratch, folder):
            shutil.rmtree(stale, ignore_errors=True)
        scratch.mkdir()
        try:
            fill(scratch)
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _is_whole(folder: Path) -> bool:
    """Cleaners of scratch disks remove single files, so each is looked for."""
    try:
        sizes = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False
