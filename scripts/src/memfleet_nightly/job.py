"""The driver: list, scan, plan, merge, reduce, publish.

It reads no input itself. Tasks hand on files through the work directory and return only small
results, so a lost worker costs no more than the tasks it was running. Only the driver writes the
outputs, so a task that outlives its job cannot replace one.
"""

import json
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import TypeVar

from distributed import Client, wait

from . import merge
from .binaries import Binaries, Catalog, identify_files
from .errors import GateError, JobError, UsageError
from .listing import Search
from .merge import INDEX, PROFILES, REPORT, Finished, Merged, Shard
from .options import Input, Options
from .plan import batches, home_of, plan
from .scan import Scanned, scan_files
from .storage import File, Place, concurrently, sync
from .summary import Summary, counted
from .tool import Context, Entry, identify
from .work import Blob, Work

T = TypeVar("T")
R = TypeVar("R")

SUMMARY = "summary.json"
_OWN_OUTPUT = ("own_output", "this command's own output")

log = logging.getLogger(__package__)


def run(client: Client, options: Options) -> Summary:
    """Runs the job on `client`'s cluster. Raises `JobError` if it ends without a result."""
    output = Place.of(options.output)
    if not output.is_local and set(output.path) & set("*?["):
        raise UsageError(f"{output}: fsspec would take *, ? or [ in the output for a pattern")
    work, summary = Work(output), Summary(str(output / INDEX))
    with work.held():
        # The last job's summary is replaced at once, so that a killed job does not seem done.
        _write_summary(work, summary)
        try:
            with summary.timing("total"):
                _Job(client, options, work, summary).run()
            summary.end(None)
        except BaseException as error:
            summary.end(error)
            raise
        finally:
            _tidy_up(work, summary)
    return summary


def _write_summary(work: Work, summary: Summary) -> None:
    (work.place / SUMMARY).write(json.dumps(summary.as_json()).encode() + b"\n")
    (work.place / SUMMARY).move(work.place.parent / SUMMARY)


def _tidy_up(work: Work, summary: Summary) -> None:
    """Its failure leaves the exit status alone, which says whether the outputs were replaced."""
    try:
        _write_summary(work, summary)
        if summary.status == "done":
            work.remove()
    except Exception as error:
        log.error(
            "error: cannot write the summary and clean up in %s: %s", work.place.parent, error
        )


class _Job:
    def __init__(self, client: Client, options: Options, work: Work, summary: Summary) -> None:
        self.client = client
        self.options = options
        self.output = work.place.parent
        self.summary = summary
        self.keys: set[str] = set()
        names = Place.of(options.program_map) if options.program_map else None
        self.context = Context(
            work=work,
            memfleet=options.memfleet,
            identity=self.call(partial(identify, options.memfleet)),
            num_threads=options.num_threads,
            debuginfod=options.debuginfod,
            name=options.name,
            program_map=(names, names.read()) if names else None,
        )

    def run(self) -> None:
        timing = self.summary.timing
        gates = self.options.gate("skipped") + self.options.gate("unattributed")
        self.call(partial(merge.check_options, self.context, [*self.options.memprof_flags, *gates]))
        with timing("binaries"):
            catalog = self.catalog()
        with timing("scan"):
            self.scan()
            self.check_inputs()  # For the totals, in case the job ends early.
        with timing("merge"):
            try:
                partials = self.merge(catalog)
            finally:
                self.name_bad_inputs()
        failure = self.check_inputs()
        self.context.work.keep_only(self.keys)
        if failure:
            raise failure
        with timing("reduce"):
            partials = self.reduce(partials)
        with timing("finish"):
            finished = self.finish(partials)
        with timing("publish"):
            self.check_replaceable(self.output / INDEX)
            self.publish(finished.outputs)

    def gather(self, label: str, tasks: Sequence[Callable[[], R]]) -> list[R]:
        """Runs tasks. If one fails, the others still finish, for the sake of the rerun."""
        futures = [
            self.client.submit(task, key=f"{label}-{uuid.uuid4()}", retries=self.options.retries)
            for task in tasks
        ]
        with self.client.as_current():
            wait(futures)
        return list(self.client.gather(futures))

    def call(self, task: "partial[R]") -> R:
        return self.gather(task.func.__name__, [task])[0]

    def map(self, task: Callable[[Context, str, T], R], items: Sequence[T]) -> list[R]:
        """Runs a task on each item, with the key under which it stores its result."""
        keys = [self.context.key((task.__name__, item)) for item in items]
        self.keys.update(keys)
        tasks = [partial(task, self.context, *pair) for pair in zip(keys, items, strict=True)]
        return self.gather(task.__name__, tasks)

    def catalog(self) -> Catalog:
        entries = Search(self.context, self.call).entries(list(map(Input, self.options.binaries)))
        entries = [entry for entry in entries if not entry.passed_over]
        parts = batches(list({it.file for it in entries}), lambda file: file, limit=None)
        found = zip(chain(*parts), chain(*self.map(identify_files, parts)), strict=True)
        return Catalog(entries, dict(found))

    def scan(self) -> None:
        files, options = self.summary.inputs, self.options
        search = Search(self.context, self.call)
        for entry in search.entries(options.inputs, options.weighted_input, options.input_files):
            why = entry.passed_over or self.why_own_output(entry)
            files.append(Scanned(entry, "passed_over", *why) if why else Scanned(entry, "unused"))
        unread = [number for number, file in enumerate(files) if file.fate == "unused"]
        parts = batches(unread, lambda number: files[number].entry.file, self.options.shard_size)
        log.info("Scanning %s in %s", counted(len(unread), "file"), counted(len(parts), "task"))
        scanned = self.map(scan_files, [[files[n].entry for n in part] for part in parts])
        for number, file in zip(chain(*parts), chain(*scanned), strict=True):
            files[number] = file

    def why_own_output(self, entry: Entry) -> tuple[str, str] | None:
        """The last job's profiles would count its runs again. Its index is a fair input."""
        place = entry.file.place
        is_profile = place.name.endswith(".memprofdata") and place.parent.name == PROFILES
        if entry.named or not (is_profile or place.name in (REPORT, SUMMARY)):
            return None
        directory = place.parent.parent if is_profile else place.parent
        return _OWN_OUTPUT if directory.is_same(self.output) else None

    def merge(self, catalog: Catalog) -> list[Blob]:
        planned = plan(self.summary.inputs, catalog, self.options.shard_size)
        log.info("Merging %s", counted(len(planned.shards) + len(planned.profiles), "shard"))
        indexes = [it for it in self.summary.inputs if it.kind == "index" and it.fate == "unused"]
        partials = self.settle(planned.shards, self.merge_shards(planned.shards, catalog))
        if planned.indexed:
            for index in indexes:
                if index.fate == "skipped":
                    raise JobError(f"{index.entry.file.place} went bad while the job ran")
            for file in planned.indexed:
                file.fate = "duplicate"
        if planned.profiles:
            name = self.options.name or home_of(
                planned.profiles[0][0], self.summary.inputs, catalog
            )
            shards = [_shard(files, Binaries(), name) for files in planned.profiles]
            partials += self.settle(planned.profiles, self.map(merge.merge_shard, shards))
        return partials

    def merge_shards(self, shards: list[list[Scanned]], catalog: Catalog) -> list[Merged]:
        """Tries the few binaries that are likely to do, and more only where those fell short."""
        modules = [sorted({it for file in files for it in file.modules}) for files in shards]
        lean = [_shard(it, catalog.likely(ids)) for it, ids in zip(shards, modules, strict=True)]
        results = self.map(merge.merge_shard, lean)
        thorough = {
            number: replace(lean[number], binaries=binaries)
            for number, merged in enumerate(results)
            if _may_lack_binaries(shards[number], merged, catalog)
            and (binaries := catalog.possible(modules[number])) != lean[number].binaries
        }
        again = self.map(merge.merge_shard, list(thorough.values()))
        for number, merged in zip(thorough, again, strict=True):
            results[number] = merged
        return results

    def settle(self, shards: list[list[Scanned]], results: list[Merged]) -> list[Blob]:
        """Records what came of each shard, and returns the partial indexes."""
        for files, merged in zip(shards, results, strict=True):
            self.summary.shards += 1
            self.summary.reused_shards += merged.reused
            for file, fate in zip(files, merged.fates, strict=True):
                file.fate, file.code, file.cause = fate["fate"], fate.get("code"), fate["cause"]
            for note in merged.notes:
                log.warning("%s", note)
        return [merged.partial for merged in results if merged.partial]

    def name_bad_inputs(self) -> None:
        lead = "error:" if self.options.failure_mode == "any" else "warning: skipped"
        for file in self.summary.inputs:
            if file.fate == "skipped":
                log.warning("%s %s: %s", lead, file.entry.file.place, file.cause)

    def check_inputs(self) -> JobError | None:
        """Sums the inputs of all shards, and returns the failure that their fates call for."""
        flags = [f"--failure-mode={self.options.failure_mode}", *self.options.gate("skipped")]
        stored = self.context.work.place / uuid.uuid4().hex
        stored.write(json.dumps(self.summary.as_json()).encode())
        totals, failure = self.call(partial(merge.check, self.context, stored, flags))
        self.summary.input_totals = totals
        return failure

    def check_replaceable(self, index: Place) -> None:
        """Refuses to lose what the old index holds. Only the driver sees it where it is stored."""
        for file in self.summary.inputs:
            listed = file.entry.file
            # Dumps were left unread for the sake of an index as it was scanned.
            if file.kind == "index" and File.at(listed.place) != listed:
                raise JobError(f"{listed.place} changed while the job ran; run it again")
            if file.fate == "skipped" and listed.size and listed.place.is_same(index):
                raise JobError(
                    f"{index} was skipped as an input, and replacing it would lose all that it "
                    "holds; restore it, or move it away"
                )

    def reduce(self, partials: list[Blob]) -> list[Blob]:
        """Merges neighbours, level by level, until one task can take what is left."""
        while len(partials) > self.options.fan_in:
            count = -(-len(partials) // self.options.fan_in)
            bounds = [len(partials) * number // count for number in range(count + 1)]
            partials = self.map(merge.reduce, [partials[a:b] for a, b in pairwise(bounds)])
        return partials

    def finish(self, partials: list[Blob]) -> Finished:
        flags, gate = list(self.options.memprof_flags), self.options.gate("unattributed")
        key = uuid.uuid4().hex
        finished = self.call(partial(merge.finish, self.context, key, partials, flags, gate))
        self.summary.last_merge = finished.summary
        if finished.summary["status"] == "gate_tripped":
            raise GateError(finished.summary["error"], finished.summary["error_code"])
        for note in finished.notes:
            log.warning("%s", note)
        return finished

    def publish(self, outputs: dict[str, Blob]) -> None:
        """Every output is stored whole before the first is moved. The index is moved last."""

        def move(name: str) -> None:
            self.context.work.place_of(outputs[name]).move(self.output / name)

        (self.output / PROFILES).make_directory()
        concurrently(move, [name for name in outputs if name != INDEX])
        move(INDEX)
        if self.output.is_local:
            sync((self.output / PROFILES).path)
            sync(self.output.path)


def _shard(files: list[Scanned], binaries: Binaries, name: str | None = None) -> Shard:
    return Shard(tuple(file.entry for file in files), binaries, name)


def _may_lack_binaries(files: list[Scanned], merged: Merged, catalog: Catalog) -> bool:
    fates = zip(files, merged.fates, strict=True)
    skipped = (file for file, it in fates if it["fate"] == "skipped")
    return merged.lacks_split_dwarf or any(
        all(build in catalog for build in file.executables) for file in skipped
    )
