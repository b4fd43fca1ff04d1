"""The directory through which tasks hand on their results, and which outlives a crash.

Nothing in it is trusted to be whole: a record starts with its own hash, and a blob is named after
its hash. What a killed writer leaves is therefore ignored, on any kind of store.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import JobError
from .storage import Place

# memfleet takes nothing with such a name for input.
_NAME = ".memfleet-nightly-work.tmp"
_LOCK = ".memfleet-nightly.tmp"


@dataclass(frozen=True, slots=True)
class Blob:
    """A stored file."""

    key: str
    sha256: str


class Work:
    """The work directory of one output directory."""

    def __init__(self, output: Place) -> None:
        """Names the directory, and does not make it."""
        self.place = output / _NAME

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Makes the directory and, on a disk, keeps other jobs out of it."""
        output = self.place.parent
        output.make_directory()
        with _locked(output) if output.is_local else contextlib.nullcontext():
            self.place.make_directory()
            yield

    def remember(self, key: str, record: object) -> None:
        """Stores a record as JSON."""
        text = json.dumps(record).encode()
        (self.place / f"{key}.record").write(_sha256(text).encode() + b"\n" + text)

    def recall(self, key: str) -> Any:
        """The record under `key`, or None unless there is a whole one."""
        try:
            digest, _, text = (self.place / f"{key}.record").read().partition(b"\n")
        except FileNotFoundError:
            return None
        return json.loads(text) if digest == _sha256(text).encode() else None

    def store(self, key: str, source: Path) -> Blob:
        """Uploads a file."""
        blob = Blob(key, _sha256_at(Place.of(str(source))))
        if self.place.is_local:
            # A task that Dask gave up for lost must not truncate the file that its successor wrote.
            unfinished = self.place / f"{key}.{uuid.uuid4().hex}"
            unfinished.upload(source)
            unfinished.move(self.place_of(blob))
        else:
            self.place_of(blob).upload(source)
        return blob

    def place_of(self, blob: Blob) -> Place:
        """Where a blob is."""
        return self.place / f"{blob.key}.{blob.sha256}"

    def is_whole(self, blob: Blob) -> bool:
        """Whether a blob is there with every byte as it was stored."""
        try:
            return _sha256_at(self.place_of(blob)) == blob.sha256
        except FileNotFoundError:
            return False

    def keep_only(self, keys: Collection[str]) -> None:
        """Removes what other jobs left, so that failing nights do not pile up."""
        filesystem = self.place.filesystem
        paths = filesystem.find(self.place.path)
        stale = [path for path in paths if os.path.basename(path).split(".")[0] not in keys]
        if stale:
            filesystem.rm(stale)

    def remove(self) -> None:
        """Removes the directory."""
        with contextlib.suppress(FileNotFoundError):
            self.place.filesystem.rm(self.place.path, recursive=True)


@contextlib.contextmanager
def _locked(output: Place) -> Iterator[None]:
    path = (output / _LOCK).path
    # NFS locks only what is open for writing.
    with open(path, "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The job before removes the file as it leaves.
            is_held = os.path.samestat(os.stat(path), os.fstat(lock.fileno()))
        except (BlockingIOError, FileNotFoundError):
            is_held = False
        if not is_held:
            raise JobError(f"another job is writing to {output}")
        try:
            yield
        finally:
            Path(path).unlink(missing_ok=True)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _sha256_at(place: Place) -> str:
    with place.filesystem.open(place.path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
