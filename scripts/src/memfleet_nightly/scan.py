"""Learns which runs each input holds."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from .tool import Context, Entry, Json, scratch, unreadable

Fate = Literal["unused", "merged", "duplicate", "skipped", "passed_over"]


@dataclass(frozen=True, slots=True)
class Run:
    """One run of an input, as `memfleet scan` gives it when it has no binaries."""

    id: str
    content: str | None
    weight: int
    program: str | None
    """The build id, unless an option or an index names the program."""
    build: str | None
    size: int


@dataclass(slots=True)
class Scanned:
    """An input, and what has become of it so far."""

    entry: Entry
    fate: Fate
    code: str | None = None
    cause: str | None = None
    kind: str | None = None
    size: int = 0
    runs: tuple[Run, ...] = ()
    modules: tuple[str, ...] = ()
    """The executables and libraries that its dumps list."""

    @property
    def executables(self) -> list[str]:
        """The builds without which it cannot be merged."""
        return [run.build or "" for run in self.runs] if self.kind == "dumps" else []

    @property
    def is_profile(self) -> bool:
        """Whether it is an LLVM profile, which names no program."""
        return self.kind in ("indexed", "yaml")


def scan_files(context: Context, key: str, entries: Sequence[Entry]) -> list[Scanned]:
    """A task: scans `entries`. A rerun reads only those that were bad, in case that has passed."""
    results: list[Json | None] = context.work.recall(key) or [None] * len(entries)
    pending = [n for n, result in enumerate(results) if not result or result["fate"] == "skipped"]
    if pending:
        for position, result in _scan(context, [entries[number] for number in pending]).items():
            results[pending[position]] = result
        context.work.remember(key, results)
    # The driver holds a million of these, and runs of one build list the same modules.
    module_lists: dict[tuple[str, ...], tuple[str, ...]] = {}
    scanned = []
    for entry, found in zip(entries, results, strict=True):
        file = _parse(entry, found or unreadable("it is gone"))
        file.modules = module_lists.setdefault(file.modules, file.modules)
        scanned.append(file)
    return scanned


def _scan(context: Context, entries: Sequence[Entry]) -> dict[int, Json]:
    with scratch(context) as place:
        arguments, unfetched = place.bring_inputs(entries)
        return place.by_number(place.scan(*arguments, *place.naming())["inputs"]) | unfetched


def _parse(entry: Entry, found: Json) -> Scanned:
    runs, kind = found.get("runs", []), found.get("kind")
    modules = {it for run in runs if kind == "dumps" for it in (run["build"], *run["libraries"])}
    return Scanned(
        entry,
        fate=_shared(found["fate"]),
        code=_shared(found.get("code")),
        cause=found.get("cause"),
        kind=_shared(kind),
        size=found.get("bytes", 0),
        runs=tuple(Run(*(_shared(run[it.name]) for it in fields(Run))) for run in runs),
        modules=tuple(map(sys.intern, sorted(modules))),
    )


def _shared(value: Any) -> Any:
    return sys.intern(value) if isinstance(value, str) else value
