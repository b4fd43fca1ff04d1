"""Learns which file is of which build, so that a worker fetches only those that it needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import JobError
from .storage import File, Place, concurrently
from .tool import Context, Entry, Scratch, scratch

# An ELF file's notes are near its start, and its section headers are at its end.
_END_BYTES = 16 << 10
_ELF_MAGIC = b"\x7fELF"

Identity = tuple[str | None, str | None]
"""An ELF file's build id, which split DWARF lacks, and what its file name calls that build."""


@dataclass(frozen=True, slots=True)
class Binary:
    """A file of a build."""

    file: File
    name: str | None
    companions: tuple[File, ...]
    """What memfleet looks for beside it."""


@dataclass(frozen=True, slots=True)
class Binaries:
    """What one merge is given."""

    linked: tuple[Binary, ...] = ()
    split: tuple[File, ...] = ()

    def bring(self, place: Scratch) -> list[str]:
        """Fetches the files, and returns the arguments that name them."""
        arguments = []
        wanted: dict[Path, Place] = {}
        for number, binary in enumerate(self.linked):
            if binary.file.place.is_local:
                arguments.append(f"--binaries={binary.file.place.path}")
                continue
            path = place.slot("linked", number, binary.file.place)
            arguments.append(f"--binaries={path}")
            wanted |= {path.with_name(file.place.name): file.place for file in binary.companions}
            wanted[path] = binary.file.place
        for number, file in enumerate(self.split):
            wanted[place.slot("split", number, file.place)] = file.place
        if self.split:
            arguments.append(f"--binaries={place.directory / 'split'}")
        concurrently(lambda path: wanted[path].fetch(path), wanted)
        return arguments


def identify_files(context: Context, key: str, files: Sequence[File]) -> list[Identity | None]:
    """A task: asks memfleet what each file is. None stands for anything but a sound ELF file."""
    known = context.work.recall(key) or [None] * len(files)
    identities: list[Identity | None] = [it and (it[0], it[1]) for it in known]
    with scratch(context) as place:
        unknown = [number for number, identity in enumerate(identities) if identity is None]
        paths = {number: place.slot("elf", number, files[number].place) for number in unknown}
        is_partial = concurrently(lambda it: _fetch_ends(files[it], paths[it]), unknown)
        found = _identify_slots(place) if unknown else {}
        # A tool such as patchelf may have moved the notes elsewhere.
        unclear = [
            number
            for number, partial in zip(unknown, is_partial, strict=True)
            if partial and (number not in found or found[number][0] == "")
        ]
        if unclear:
            concurrently(lambda it: files[it].place.fetch(paths[it]), unclear)
            found = _identify_slots(place)
    identities = [found.get(number, identity) for number, identity in enumerate(identities)]
    context.work.remember(key, identities)
    return identities


def _identify_slots(place: Scratch) -> dict[int, Identity]:
    found = place.scan(f"--binaries={place.directory / 'elf'}")["binaries"]
    return {place.number(it["path"]): (it["build"], it["name"]) for it in found}


def _fetch_ends(file: File, target: Path) -> bool:
    """Brings enough of a file to identify it. Returns whether an ELF file's middle is left out."""
    try:
        if file.place.is_local or file.size <= 2 * _END_BYTES:
            file.place.fetch(target)
            return False
        head = file.place.read(0, _END_BYTES)
        if not head.startswith(_ELF_MAGIC):
            return False
        tail = file.place.read(file.size - _END_BYTES, file.size)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return False
    with target.open("wb") as sparse:
        sparse.write(head)
        sparse.seek(file.size - _END_BYTES)
        sparse.write(tail)
    return True


class Catalog:
    """The ELF files of a job, by build id."""

    def __init__(
        self, entries: Sequence[Entry], identities: Mapping[File, Identity | None]
    ) -> None:
        """Sorts the files that the `-b` arguments lead to."""
        listed = {it.file.place: it.file for it in entries}
        named = {it.file.place for it in entries if it.named}
        copies = defaultdict[str, list[Binary]](list)
        split = []
        for file in listed.values():
            identity, is_named = identities[file], file.place in named
            if identity is None:
                if is_named:
                    cause = "it is missing, cannot be read or is not an ELF file"
                    message = f"cannot take binaries from {file.place}: {cause}"
                    raise JobError(message, "bad_binary_path")
                continue
            build, name = identity
            if build is None:
                split.append(file)
            elif build:
                companions = _companions(file.place) if is_named else _packages(file.place)
                found = map(File.at if is_named else listed.get, companions)
                copies[build].append(Binary(file, name, tuple(filter(None, found))))
        self._split = tuple(split)
        self._copies = {build: sorted(found, key=_name_first) for build, found in copies.items()}
        self._distinct = {build: _distinct(found) for build, found in self._copies.items()}

    def __contains__(self, build: str) -> bool:
        """Whether there is a file of this build."""
        return build in self._copies

    def name(self, build: str) -> str | None:
        """The smallest name that a file gives this build."""
        return self._copies[build][0].name if build in self else None

    def likely(self, builds: Iterable[str]) -> Binaries:
        """What these builds nearly always need: one file of each size, and its companions.

        The file that names the build is among them, so every worker finds the same name.
        """
        return Binaries(tuple(it for build in builds for it in self._distinct.get(build, ())))

    def possible(self, builds: Iterable[str]) -> Binaries:
        """All that these builds could need. Loose split DWARF does not say whose it is."""
        linked = tuple(it for build in builds for it in self._copies.get(build, ()))
        return Binaries(linked, self._split if linked else ())


def _name_first(binary: Binary) -> tuple[bool, str, str]:
    return binary.name is None, binary.name or "", binary.file.place.path


def _distinct(copies: list[Binary]) -> list[Binary]:
    by_sizes: dict[tuple[int, ...], Binary] = {}
    for copy in copies:
        by_sizes.setdefault(tuple(file.size for file in (copy.file, *copy.companions)), copy)
    return list(by_sizes.values())


def _packages(binary: Place) -> list[Place]:
    return [binary.parent / f"{binary.name.removesuffix('.debug')}.dwp"]


def _companions(binary: Place) -> list[Place]:
    stem = binary.name.removesuffix(".debug")
    halves = [binary.parent / name for name in (f".debug/{stem}.debug", f"{stem}.debug", stem)]
    return [half for half in halves if half != binary] + _packages(binary)
