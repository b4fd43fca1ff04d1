"""Finds the files under paths and URLs.

`memfleet job list` reads weights and list files and searches disks, and fsspec lists object stores.
What a file holds, and whether it is bad, is for `memfleet scan` to say.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from .errors import JobError
from .options import Input
from .storage import File, Place, concurrently
from .tool import MOST_FILES, Context, Entry, Json, scratch


def list_paths(
    context: Context, cwd: str, weighted: Sequence[str], lists: Sequence[tuple[Place, bytes]]
) -> list[Json]:
    """A task: runs `memfleet job list`, with paths relative to the driver's directory."""
    with scratch(context) as place:
        arguments = [f"--weighted-input={text}" for text in weighted]
        arguments += [f"--input-files={place.write('lists', n, *it)}" for n, it in enumerate(lists)]
        listed: list[Json] = []
        for start in range(0, len(arguments), MOST_FILES):
            batch = arguments[start : start + MOST_FILES]
            place.run("job", "list", *batch, cwd=cwd if os.path.isdir(cwd) else None)
            listed += place.read_json()["inputs"]
        return listed


@dataclass
class Search:
    """One search, which lists each object once however many arguments lead to it."""

    context: Context
    call: Callable[["partial[list[Json]]"], list[Json]]
    """Runs a task on a worker."""
    _seen: set[tuple[int, str]] = field(default_factory=set)

    def entries(
        self, inputs: Sequence[Input], weighted: Sequence[str] = (), lists: Sequence[str] = ()
    ) -> list[Entry]:
        """Every file that the arguments name or hold, in their order."""
        weighted = [*(f'{it.weight},"{it.url}"' for it in inputs), *weighted]
        task = partial(list_paths, self.context, os.getcwd(), weighted, list(map(_read, lists)))
        listed = self.call(task)
        paths = [os.fsdecode(bytes(it["path_bytes"] or b"")) or it["path"] for it in listed]
        # A list may name a million objects, each of which takes a request to look up.
        places = [place for place in map(Place.of, paths) if not place.is_local]
        objects = dict(zip(places, concurrently(_look_up, places), strict=True))
        entries = []
        for path, found in zip(paths, listed, strict=True):
            place, weight = Place.of(path), found["weight"]
            if named := objects.get(place):
                entries.append(Entry(named, weight, named=True))
            elif not place.is_local:
                files = self._walk_store(place, weight)
                entries += (Entry(file, weight, named=file.place == place) for file in files)
            elif "://" in path:
                entries += self.entries([Input(place.path, weight)])
            else:
                cause = (found["code"], found["cause"]) if found["fate"] == "passed_over" else None
                file = _look_up(place) or _unreadable(place)
                entries.append(Entry(file, weight, found["named"], cause))
        return entries

    def _walk_store(self, root: Place, weight: int) -> Iterator[File]:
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
            if is_folder or any(map(_is_staging, path.removeprefix(root.path).split("/"))):
                continue
            # An object that is given with two weights is listed twice, so that the conflict shows.
            if place == root or (weight, str(place)) not in self._seen:
                self._seen.add((weight, str(place)))
                yield File.of_info(place, info)


def _read(url: str) -> tuple[Place, bytes]:
    place = Place.of("/dev/stdin" if url == "-" else url)
    return place, sys.stdin.buffer.read() if url == "-" else place.read()


def _is_staging(name: str) -> bool:
    """Whether a directory of this name holds some job's unfinished outputs."""
    return name.startswith(".memfleet-") and name.endswith(".tmp")


def _look_up(place: Place) -> File | None:
    try:
        return File.at(place)
    except OSError as error:
        if place.is_local or isinstance(error, PermissionError):
            return None
        raise


def _unreadable(place: Place) -> File:
    """Stands for what is no regular file. The task that tries to read it learns the cause."""
    return File(place, 0, "unreadable")
