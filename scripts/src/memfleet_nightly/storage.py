"""Files on a shared disk or an object store."""

import functools
import os
import posixpath
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import fsspec
from fsspec.implementations.local import LocalFileSystem

T = TypeVar("T")
R = TypeVar("R")

_REQUESTS_AT_ONCE = 16

# What each kind of store calls the field that changes with a file, the most telling first.
_VERSION_FIELDS = ("ETag", "etag", "md5Hash", "generation", "last_modified", "mtime")


@functools.lru_cache(maxsize=256)
def _filesystem(url: str) -> fsspec.AbstractFileSystem:
    filesystem = fsspec.url_to_fs(url)[0]
    # Other processes write to the store all the time.
    filesystem.dircache.use_listings_cache = False
    filesystem.dircache.clear()
    return filesystem


@dataclass(frozen=True, slots=True)
class Place:
    """A path in a store. It holds no connection or credential, so it can be sent to a worker."""

    store: str
    """A URL that leads to the store. Empty for the file system that every machine has mounted."""
    path: str

    @classmethod
    def of(cls, url: str) -> "Place":
        """Reads a path or a URL."""
        if "://" not in url:
            return cls("", str(Path(url).absolute()))
        filesystem, path = fsspec.url_to_fs(url)
        return cls("" if isinstance(filesystem, LocalFileSystem) else url, path.rstrip("/"))

    def __truediv__(self, name: str) -> "Place":
        """The place of `name` in this directory."""
        return Place(self.store, posixpath.join(self.path, name))

    def __str__(self) -> str:
        """The path or URL, without any password that the store's own URL has."""
        return self.path if self.is_local else str(self.filesystem.unstrip_protocol(self.path))

    @property
    def is_local(self) -> bool:
        """Whether memfleet can open it."""
        return not self.store

    @property
    def filesystem(self) -> fsspec.AbstractFileSystem:
        """The store, configured as fsspec is on this machine."""
        return _filesystem(self.store or "file://")

    @property
    def name(self) -> str:
        """The last part of the path."""
        return posixpath.basename(self.path)

    @property
    def parent(self) -> "Place":
        """The directory that it is in."""
        return Place(self.store, posixpath.dirname(self.path))

    def is_same(self, other: "Place") -> bool:
        """Whether both lead to one place, through whatever links."""
        if self.is_local and other.is_local:
            return os.path.realpath(self.path) == os.path.realpath(other.path)
        return str(self) == str(other)

    def make_directory(self) -> None:
        """Object stores, the asynchronous ones in fsspec, need none and would make a bucket."""
        if not self.filesystem.async_impl:
            self.filesystem.makedirs(self.path, exist_ok=True)

    def read(self, start: int | None = None, end: int | None = None) -> bytes:
        """The file's bytes, or a range of them."""
        return bytes(self.filesystem.cat_file(self.path, start=start, end=end))

    def fetch(self, target: Path) -> None:
        """Makes `target` a link to the file if it is local, and else a copy. It must exist."""
        if self.is_local:
            os.lstat(self.path)
            target.symlink_to(self.path)
        else:
            self.filesystem.get_file(self.path, str(target))

    def upload(self, source: Path) -> None:
        """Copies a local file here, durably. A reader may meet it unfinished."""
        if self.is_local:
            shutil.copyfile(source, self.path)
            sync(self.path)
        else:
            self.filesystem.put_file(str(source), self.path)

    def write(self, content: bytes) -> None:
        """Writes the file, durably. A reader may meet it unfinished."""
        self.filesystem.pipe_file(self.path, content)
        if self.is_local:
            sync(self.path)

    def move(self, target: "Place") -> None:
        """Replaces `target`, which is in the same store, in one step."""
        if self.is_local:
            os.replace(self.path, target.path)
        else:
            self.filesystem.mv(self.path, target.path)


@dataclass(frozen=True, slots=True)
class File:
    """A file as it was when it was listed."""

    place: Place
    size: int
    version: str
    """Differs once the file has changed."""

    @classmethod
    def at(cls, place: Place) -> "File | None":
        """The regular file that is there now, if there is one."""
        try:
            if place.is_local:
                status = os.stat(place.path)
                # Copying tools restore the time of writing, but not that of change.
                version = f"{status.st_mtime_ns} {status.st_ctime_ns}"
                return cls(place, status.st_size, version) if stat.S_ISREG(status.st_mode) else None
            info = place.filesystem.info(place.path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return cls.of_info(place, info) if info["type"] == "file" else None

    @classmethod
    def of_info(cls, place: Place, info: Mapping[str, Any]) -> "File":
        """A file in a store. Where that tells no versions, it never seems to be unchanged."""
        version = next((info[field] for field in _VERSION_FIELDS if info.get(field)), None)
        return cls(place, info["size"], str(version or uuid.uuid4()))


def sync(path: str) -> None:
    """Waits until a local file or directory is on its disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def concurrently(request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`map`, for calls that mostly wait for a store."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(request, items))
