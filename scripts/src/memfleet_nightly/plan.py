"""Cuts the work into tasks.

Partial indexes can be summed only if they share no run, so files that share one, directly or
through other files, form a group that stays in one shard. There memfleet picks the longest copy, or
refuses a conflict, just as it would among all the inputs.

Groups are sorted by a hash of their program, then of their build, then of a run, and the range of
hashes is halved until each part is small enough. So a build is divided only if it is too large for
one shard, a program's shards are neighbours when they are reduced, and a file that arrives before
a rerun changes its own shard and leaves the others to be reused.
"""

import hashlib
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from .binaries import Catalog
from .errors import JobError
from .scan import Run, Scanned
from .storage import File
from .tool import MOST_FILES

T = TypeVar("T")

# It bounds the debug info that a task fetches.
MOST_BUILDS = 32


@dataclass(frozen=True)
class Plan:
    """The sound inputs, sorted by what is to be done with them."""

    shards: list[list[Scanned]]
    profiles: list[list[Scanned]]
    """Shards of LLVM profiles, which wait until it is known what program they belong to."""
    indexed: list[Scanned]
    """Dumps that an index among the inputs holds exactly, and that need not be read again."""


def batches(items: Sequence[T], file: Callable[[T], File], limit: int | None) -> list[list[T]]:
    """Cuts files into batches of at most `limit` bytes, which a new file mostly leaves alone."""
    keyed = [(_hash(file(it).place.path), file(it).size if limit else 0, it) for it in items]
    limit = limit or MOST_FILES
    return _cut([(key, max(size, limit // MOST_FILES), it) for key, size, it in keyed], limit)


def plan(files: Sequence[Scanned], catalog: Catalog, limit: int) -> Plan:
    """Plans shards of at most `limit` bytes, as far as shared runs allow."""
    sound = [file for file in files if file.fate == "unused"]
    held = {run.id: run for file in sound if file.kind == "index" for run in file.runs}
    indexed: list[Scanned] = []
    unread: list[Scanned] = []
    for file in sound:
        is_held = file.kind == "dumps" and all(_is_held(run, held, catalog) for run in file.runs)
        (indexed if is_held else unread).append(file)

    profiles, lacking, others = [], [], []
    for group in _groups(unread):
        if all(file.is_profile for file in group):
            profiles.append(group)
        elif any(build not in catalog for file in group for build in file.executables):
            # A shard with a bad input is not reused, so these are kept from spoiling others.
            lacking.append(group)
        else:
            others.append(group)
    shards = _pack(others, catalog, limit) + _pack(lacking, catalog, limit)
    return Plan(shards, _pack(profiles, catalog, limit), indexed)


def home_of(profile: Scanned, files: Sequence[Scanned], catalog: Catalog) -> str:
    """The one program of the good dumps, else of the good indexes, which LLVM profiles join."""
    good = [file for file in files if file.fate in ("merged", "duplicate")]
    dumped = (run for file in good if file.kind == "dumps" for run in file.runs)
    indexed = (run for file in good if file.kind == "index" for run in file.runs)
    names = {_program_of(run, catalog) or run.build for run in dumped}
    homes = sorted(filter(None, names or {run.program for run in indexed})) or ["default"]
    if len(homes) > 1:
        raise JobError(
            f"{profile.entry.file.place}: an LLVM profile names no program, and there are several "
            f"beside it ({', '.join(homes)}); merge it into an index of its own with --name first",
            "which_program",
        )
    return homes[0]


def _program_of(run: Run, catalog: Catalog) -> str | None:
    """What a dump's program is called, if anything but its build id says."""
    return run.program if run.program != run.build else catalog.name(run.build or "")


def _is_held(run: Run, held: dict[str, Run], catalog: Catalog) -> bool:
    """Any difference is left for memfleet to judge."""
    copy = held.get(run.id)
    return (
        copy is not None
        and (copy.content, copy.weight) == (run.content, run.weight)
        and _program_of(run, catalog) in (None, copy.program)
    )


def _groups(files: Sequence[Scanned]) -> list[list[Scanned]]:
    """The unions of files that share a run, each in the order given."""
    leaders = list(range(len(files)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    first_holder: dict[str, int] = {}
    for number, file in enumerate(files):
        for run in file.runs:
            leaders[leader(number)] = leader(first_holder.setdefault(run.id, number))
    groups = defaultdict[int, list[Scanned]](list)
    for number, file in enumerate(files):
        groups[leader(number)].append(file)
    return list(groups.values())


def _pack(groups: list[list[Scanned]], catalog: Catalog, limit: int) -> list[list[Scanned]]:
    def key(group: list[Scanned]) -> int:
        run = min((run for file in group for run in file.runs), key=lambda it: it.id, default=None)
        if run is None:
            return 0
        return _hash(_program_of(run, catalog) or "", run.build or "", run.id)

    def size(file: Scanned) -> int:
        return max(file.size, sum(run.size for run in file.runs), limit // MOST_FILES, 1)

    builds: set[str] = set()
    costed = []
    for group_key, group in sorted(((key(it), it) for it in groups), key=lambda pair: pair[0]):
        known = len(builds)
        builds.update(build for file in group for build in file.executables)
        cost = sum(map(size, group)) + (len(builds) - known) * (limit // MOST_BUILDS)
        costed.append((group_key, cost, group))
    return [[file for group in shard for file in group] for shard in _cut(costed, limit)]


def _hash(*parts: str) -> int:
    """A number whose leading bits depend on the first part only, and so on."""
    digests = (hashlib.blake2b(os.fsencode(part), digest_size=8).digest() for part in parts)
    return int.from_bytes(b"".join(digests))


def _cut(items: list[tuple[int, int, T]], limit: int) -> list[list[T]]:
    """Divides (key, cost, item) by the leading bits of the keys, until each part costs `limit`."""
    items = sorted(items, key=lambda item: item[0])
    keys = [key for key, _, _ in items]
    spent = [0, *accumulate(cost for _, cost, _ in items)]

    def halve(start: int, end: int) -> Iterator[list[T]]:
        first, last = keys[start], keys[end - 1]
        if spent[end] - spent[start] <= limit or first == last:
            yield [item for _, _, item in items[start:end]]
            return
        bit = (first ^ last).bit_length() - 1
        middle = bisect_left(keys, last >> bit << bit, start, end)
        yield from halve(start, middle)
        yield from halve(middle, end)

    return list(halve(0, len(items))) if items else []
