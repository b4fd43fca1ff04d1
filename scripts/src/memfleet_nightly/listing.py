"""Finds the files under a path or URL, by the rules of memfleet's own search.

It only lists. What a file is, and whether it is bad, is for `memfleet scan` to say.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .errors import JobError
from .options import Input
from .storage import File, Place, concurrently

SEARCHED_ALREADY = "a directory that was searched already"


@dataclass(frozen=True, slots=True)
class Entry:
    """One file among the inputs."""

    file: File
    weight: int
    named: bool
    """Whether it was named, and not met in a directory, so that it must be a profile."""
    passed_over: str | None = None
    """Why it is not to be read."""


def is_staging(name: str) -> bool:
    """Whether a directory of this name holds some job's unfinished outputs."""
    return name.startswith(".memfleet-") and name.endswith(".tmp")


class Walker:
    """Searches directories, each once however many links or arguments lead to it."""

    def __init__(self) -> None:
        """Starts with nothing searched."""
        self._searched: set[object] = set()

    def walk(self, root: Place) -> Iterator[File | Place]:
        """Everything under `root` by name, or `root` itself if it is no directory.

        A bare place is a directory that was searched already.
        """
        return self._walk_disk(root) if root.is_local else self._walk_store(root)

    def _walk_disk(self, place: Place) -> Iterator[File | Place]:
        try:
            status = os.stat(place.path)
            names = os.listdir(place.path) if stat.S_ISDIR(status.st_mode) else None
        except OSError:
            yield _unreadable(place)
            return
        if names is None:
            yield File.of_status(place, status)
        elif not self._is_new((status.st_dev, status.st_ino)):
            yield place
        else:
            for name in sorted(names):
                if not is_staging(name):
                    yield from self._walk_disk(place / name)

    def _walk_store(self, root: Place) -> Iterator[File | Place]:
        try:
            found = root.filesystem.find(root.path, detail=True)
        except OSError as error:
            raise JobError(f"{root}: cannot be listed: {error}") from error
        if not found and not root.filesystem.isdir(root.path):
            yield _unreadable(root)
        for path, info in sorted(found.items()):
            place = Place(root.store, path)
            # Consoles make folders out of empty objects whose names end in a slash.
            is_folder = path.endswith("/") or info["type"] == "directory"
            if is_folder or any(map(is_staging, path.removeprefix(root.path).split("/"))):
                continue
            if place == root or self._is_new(str(place)):
                yield File.of_info(place, info)

    def _is_new(self, identity: object) -> bool:
        is_new = identity not in self._searched
        self._searched.add(identity)
        return is_new


def _unreadable(place: Place) -> File:
    """Whoever tries to read it learns the cause."""
    return File(place, 0, "unreadable")


def list_inputs(inputs: Sequence[Input]) -> list[Entry]:
    """Every file that `inputs` name or hold, in their order."""
    roots = [Place.of(given.url) for given in inputs]
    # A list may name a million objects, each of which takes a request to look up.
    in_stores = [root for root in roots if not root.is_local]
    objects = dict(zip(in_stores, concurrently(_object_at, in_stores), strict=True))
    # A directory that is given with two weights is searched twice, so that the conflict shows.
    walkers = defaultdict[int, Walker](Walker)
    entries = []
    for given, root in zip(inputs, roots, strict=True):
        named = objects.get(root)
        for found in [named] if named else walkers[given.weight].walk(root):
            if isinstance(found, Place):
                entries.append(Entry(File(found, 0, ""), given.weight, False, SEARCHED_ALREADY))
            else:
                entries.append(Entry(found, given.weight, named=found.place == root))
    return entries


def _object_at(place: Place) -> File | None:
    try:
        return File.at(place)
    except PermissionError:
        return None
