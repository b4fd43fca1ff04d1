"""Runs the `memfleet` binary on a worker, on files that are brought to it."""

import contextlib
import functools
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import get_worker

from .errors import GateError, JobError, UsageError
from .storage import File, Place, concurrently
from .work import Work

Json = dict[str, Any]

# It bounds the command line of one call.
MOST_FILES = 2048

_ERRORS = {error.exit_status: error for error in (UsageError, GateError)}


@dataclass(frozen=True, slots=True)
class Entry:
    """One file among the inputs."""

    file: File
    weight: int
    named: bool
    """Whether it was named, and not met in a directory, so that it must be a profile."""
    passed_over: tuple[str, str] | None = None
    """The code and the cause, if it is not to be read."""


@dataclass(frozen=True)
class Context:
    """What every task of a job needs."""

    work: Work
    memfleet: str
    identity: str
    """That of the `memfleet` and of this package, which every worker must have."""
    num_threads: int
    debuginfod: bool
    name: str | None
    program_map: tuple[Place, bytes] | None
    """It is read once, so that all workers have the same names."""

    def key(self, task: object) -> str:
        """A name for a task's result, which changes with all that the result depends on."""
        depends_on = (self.identity, self.debuginfod, self.name, self.program_map, task)
        return hashlib.sha256(ascii(depends_on).encode()).hexdigest()[:32]


def unreadable(cause: str) -> Json:
    """The fate of an input that memfleet never got to see, as memfleet would give it."""
    return {"fate": "skipped", "code": "unreadable", "cause": cause}


def identify(memfleet: str) -> str:
    """The versions on this worker. Two builds of one version may differ, so it has a hash too."""
    path = shutil.which(memfleet)
    if path is None:
        raise JobError(f"a worker cannot find {memfleet}; install it, or give it with --memfleet")
    return _identify(path, os.stat(path).st_ctime_ns)


@functools.cache
def _identify(path: str, _changed: int) -> str:
    said = subprocess.run([path, "--version"], capture_output=True, text=True, check=False)
    if said.returncode != 0:
        raise JobError(f"{path} does not run on a worker: {said.stderr.strip()}")
    digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
    return f"{said.stdout.strip()} ({digest}), memfleet-nightly {version('memfleet-nightly')}"


class Scratch:
    """A task's directory on its worker. To the user, files in it keep their own names."""

    def __init__(self, context: Context, directory: Path) -> None:
        """Takes over an empty directory."""
        self.context = context
        self.directory = directory
        self._origins: dict[str, Place] = {}

    def slot(self, group: str, number: int, place: Place) -> Path:
        """A path for one file. memfleet reads its last two parts, so those are kept."""
        parts = [part if part.strip(".") else "_" for part in (place.parent.name, place.name)]
        path = self.directory.joinpath(group, f"{number:08}", *parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._origins[str(path.parent)] = place.parent
        return path

    def write(self, group: str, number: int, origin: Place, content: bytes) -> Path:
        """Fills a slot with a file that the driver has read."""
        path = self.slot(group, number, origin)
        path.write_bytes(content)
        return path

    def number(self, path: str) -> int:
        """The number of the slot that memfleet means by `path`."""
        return int(Path(path).parts[-3])

    def by_number(self, inputs: list[Json]) -> dict[int, Json]:
        """The inputs that memfleet lists, by their slots."""
        for listed in inputs:
            listed["cause"] = listed.get("cause") and self.restore_names(listed["cause"])
        return {self.number(listed.pop("path")): listed for listed in inputs}

    def bring_inputs(self, entries: Sequence[Entry]) -> tuple[list[str], dict[int, Json]]:
        """Returns the arguments that name `entries`, and the fates of those that cannot be had."""
        groups = [f"{'named' if it.named else 'found'}-{it.weight}" for it in entries]
        paths = [self.slot(groups[n], n, it.file.place) for n, it in enumerate(entries)]

        def fetch(number: int) -> str | None:
            try:
                entries[number].file.place.fetch(paths[number])
            except (FileNotFoundError, NotADirectoryError):
                cause = "there is no such file or directory"
            except PermissionError as error:
                cause = f"access is denied ({error})"
            else:
                return None
            paths[number].unlink(missing_ok=True)
            return cause

        causes = concurrently(fetch, range(len(entries)))
        # memfleet judges a file by whether it was named, so the others are left for it to find.
        arguments = {
            f"--weighted-input={entry.weight},{path if entry.named else path.parents[2]}": None
            for entry, path, cause in zip(entries, paths, causes, strict=True)
            if cause is None
        }
        return list(arguments), {n: unreadable(it) for n, it in enumerate(causes) if it}

    def naming(self, name: str | None = None) -> list[str]:
        """The arguments that name programs."""
        name = name or self.context.name
        arguments = [] if name is None else [f"--name={name}"]
        if self.context.program_map is not None:
            path = self.write("names", 0, *self.context.program_map)
            arguments.append(f"--program-map={path}")
        return arguments

    def run(self, *arguments: str, cwd: str | None = None) -> list[str]:
        """Runs memfleet, by default in this directory, and returns what it says on stderr."""
        command = [self.context.memfleet, f"--num-threads={self.context.num_threads}", *arguments]
        with (self.directory / "stdout").open("wb") as stdout:
            ended = subprocess.run(
                command,
                cwd=cwd or self.directory,
                env=os.environ | {"TMPDIR": str(self.directory)},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        said = self.restore_names(ended.stderr).splitlines()
        if ended.returncode == 0:
            return said
        errors = [line.removeprefix("error: ") for line in said if line.startswith("error: ")]
        message = "; ".join(errors or [f"memfleet ended with status {ended.returncode}", *said])
        raise _ERRORS.get(ended.returncode, JobError)(message)

    def scan(self, *arguments: str) -> Json:
        """What `memfleet scan` finds. Without an input, it only lists binaries."""
        (self.directory / "nothing").mkdir(exist_ok=True)
        self.run("scan", "nothing", "--failure-mode=all", "--format=json", *arguments)
        return self.read_json()

    def read_json(self, name: str = "stdout") -> Json:
        """A file that memfleet wrote here, by default what its last call printed."""
        content: Json = json.loads((self.directory / name).read_bytes())
        return content

    def restore_names(self, text: str) -> str:
        """Puts the directories that files came from in place of their slots."""

        def restore(match: re.Match[str]) -> str:
            return str(self._origins.get(match[0], match[0]))

        return re.sub(re.escape(str(self.directory)) + r"/[^/]+/\d{8}/[^/]+", restore, text)


@contextlib.contextmanager
def scratch(context: Context) -> Iterator[Scratch]:
    """A directory for one task, within the one that Dask clears up after a dead worker."""
    identity = identify(context.memfleet)
    if identity != context.identity:
        raise JobError(f"one worker has {context.identity}, and another has {identity}")
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as directory:
        yield Scratch(context, Path(directory).absolute())
