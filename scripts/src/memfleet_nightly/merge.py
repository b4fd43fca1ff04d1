"""The tasks that merge: a shard, some partial indexes, and the last of them into the outputs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from .binaries import Binaries
from .errors import GateError, JobError, UsageError
from .storage import Place, concurrently
from .tool import Context, Entry, Json, Scratch, scratch
from .work import Blob

INDEX = "fleet.mfi"
REPORT = "report.html"
PROFILES = "profiles"

_PARTIAL = "partial.mfi.zst"
_SUMMARY = "summary.json"
_EXPORT_FLAGS = ("memprof-version", "memprof-full-schema")


@dataclass(frozen=True)
class Shard:
    """Inputs that share no run with any other shard's, and what they are merged with."""

    entries: tuple[Entry, ...]
    binaries: Binaries
    name: str | None = None
    """The program of its LLVM profiles."""


@dataclass(frozen=True)
class Merged:
    """What came of a shard."""

    partial: Blob | None
    """None if no input was good."""
    fates: list[Json]
    """What memfleet's summary says of each entry."""
    lacks_split_dwarf: bool = False
    notes: list[str] = field(default_factory=list)
    reused: bool = False


@dataclass(frozen=True)
class Finished:
    """The outputs, stored and not yet in place."""

    summary: Json
    """That of the last merge."""
    outputs: dict[str, Blob] = field(default_factory=dict)
    """By their names in the output directory."""
    notes: list[str] = field(default_factory=list)


def merge_shard(context: Context, key: str, shard: Shard) -> Merged:
    """A task: merges a shard, unless an earlier job left a whole result for the same key."""
    record = context.work.recall(key)
    if record and context.work.is_whole(stored := Blob(**record["partial"])):
        return Merged(**record | {"partial": stored, "reused": True})
    with scratch(context) as place:
        merged = _merge_shard(place, key, shard)
    # An input may be bad only for the moment, as when a server does not answer.
    if all(it["fate"] in ("merged", "duplicate") for it in merged.fates):
        context.work.remember(key, asdict(merged))
    return merged


def _merge_shard(place: Scratch, key: str, shard: Shard) -> Merged:
    inputs, unfetched = place.bring_inputs(shard.entries)
    if not inputs:
        return Merged(None, list(unfetched.values()))
    arguments = [*inputs, *shard.binaries.bring(place), *place.naming(shard.name)]
    arguments += ["--debuginfod"] * place.context.debuginfod
    # The failure mode applies to the job as a whole, once every bad input is known.
    arguments += ["--failure-mode=all", f"--output={_PARTIAL}", f"--summary={_SUMMARY}"]
    try:
        said = place.run("merge", *arguments)
    except JobError as error:
        if (place.directory / _SUMMARY).exists():
            error.code = place.read_json(_SUMMARY)["error_code"] or error.code
        if error.code != "no_good_input":
            raise
        said, partial = [], None
    else:
        partial = place.context.work.store(key, place.directory / _PARTIAL)
    summary = place.read_json(_SUMMARY)
    fates = place.by_number(summary["inputs"]) | unfetched
    modules = (module for program in summary["programs"] for module in program["modules"])
    return Merged(
        partial,
        fates=[fates[number] for number in range(len(shard.entries))],
        lacks_split_dwarf=any(module["code"] == "missing_dwo" for module in modules),
        notes=[line for line in said if line.startswith("note: ")],
    )


def check(context: Context, summary: Place, flags: Sequence[str]) -> tuple[Json, JobError | None]:
    """A task: has memfleet sum the inputs in a summary, and say whether their fates fail a job."""
    with scratch(context) as place:
        summary.fetch(place.directory / _SUMMARY)
        try:
            place.run("job", "check", _SUMMARY, *flags)
        except JobError as error:
            # memfleet prints nothing only if it could not get as far as a verdict.
            if not (place.directory / "stdout").stat().st_size:
                raise
            error.code = place.read_json()["error_code"]
            return place.read_json()["totals"], error
        return place.read_json()["totals"], None


def reduce(context: Context, key: str, partials: Sequence[Blob]) -> Blob:
    """A task: merges partial indexes into one."""
    with scratch(context) as place:
        place.run("merge", f"--output={_PARTIAL}", *_bring(place, partials))
        return context.work.store(key, place.directory / _PARTIAL)


def finish(
    context: Context, key: str, partials: list[Blob], memprof_flags: list[str], gate: list[str]
) -> Finished:
    """A task: writes the index, the profiles and the report. Nothing else runs, so on all cores."""
    with scratch(replace(context, num_threads=0)) as place:
        merging = ("merge", f"--output={INDEX}", f"--summary={_SUMMARY}", *gate)
        try:
            place.run(*merging, *_bring(place, partials))
        except GateError:
            return Finished(place.read_json(_SUMMARY))
        each = f"--output={PROFILES}/{{program}}.memprofdata"
        said = place.run("export", INDEX, each, *memprof_flags)
        thresholds = [it for it in memprof_flags if not it.lstrip("-").startswith(_EXPORT_FLAGS)]
        said += place.run("report", INDEX, "--format=html", f"--output={REPORT}", *thresholds)
        profiles = sorted(f"{PROFILES}/{it.name}" for it in (place.directory / PROFILES).iterdir())
        names = [*profiles, REPORT, INDEX]

        def store(number: int) -> Blob:
            return context.work.store(f"{key}-{number}", place.directory / names[number])

        outputs = dict(zip(names, concurrently(store, range(len(names))), strict=True))
        return Finished(place.read_json(_SUMMARY), outputs, said)


def check_options(context: Context, flags: Sequence[str]) -> None:
    """A task: has memfleet refuse at once what it would refuse only at the end of the night."""
    with scratch(context) as place:
        place.scan(*place.naming())
        # With sound flags, it fails only for want of an input.
        try:
            place.run("merge", "nothing", f"--output={INDEX}", *flags)
        except UsageError:
            raise
        except JobError:
            pass


def _bring(place: Scratch, partials: Sequence[Blob]) -> list[str]:
    """Their checksums are left for memfleet to check, as it does with any index."""
    stored = [place.context.work.place_of(partial) for partial in partials]
    paths = {place.slot("partials", number, it): it for number, it in enumerate(stored)}
    concurrently(lambda path: paths[path].fetch(path), paths)
    return list(map(str, paths))
