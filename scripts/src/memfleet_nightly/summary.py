"""One account of the whole job, in the form of `memfleet merge --summary`."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from .errors import GateError, JobError
from .scan import Scanned
from .tool import Json

_INPUT_TOTALS = ("inputs", "input_bytes", "merged", "duplicate", "skipped", "passed_over")
_INDEX_TOTALS = ("programs", "runs", "contexts", "bytes", "unattributed_bytes")


@dataclass
class Summary:
    """What a job has done so far."""

    output: str
    status: Literal["unfinished", "done", "failed", "gate_tripped"] = "unfinished"
    error: str | None = None
    error_code: str | None = None
    inputs: list[Scanned] = field(default_factory=list)
    input_totals: Json = field(default_factory=dict)
    """What `memfleet job check` last made of the inputs."""
    last_merge: Json = field(default_factory=dict)
    """The summary of the merge that wrote the index."""
    shards: int = 0
    reused_shards: int = 0
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds of wall time, by phase."""

    @contextlib.contextmanager
    def timing(self, phase: str) -> Iterator[None]:
        """Records how long a phase takes, however it ends."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.timings[phase] = time.monotonic() - started

    def totals(self) -> dict[str, int]:
        """The sums over inputs and programs."""
        of_inputs = {name: self.input_totals.get(name, 0) for name in _INPUT_TOTALS}
        of_index = self.last_merge.get("totals", {})
        return of_inputs | {name: of_index.get(name, 0) for name in _INDEX_TOTALS}

    def headline(self) -> str:
        """The totals in one line."""
        totals = self.totals()
        return (
            f"{counted(totals['runs'], 'run')} of {counted(totals['programs'], 'program')}; "
            f"{totals['skipped']:,} of {counted(totals['inputs'], 'input')} skipped; "
            f"{self.reused_shards:,} of {counted(self.shards, 'shard')} reused"
        )

    def end(self, error: BaseException | None) -> None:
        """Records how the job ended."""
        if error is None:
            self.status = "done"
        else:
            self.status = "gate_tripped" if isinstance(error, GateError) else "failed"
            self.error_code = error.code if isinstance(error, JobError) else "other"
            self.error = _text(str(error) or type(error).__name__)

    def as_json(self) -> Json:
        """The content of `summary.json`."""
        return {
            "version": 1,
            "status": self.status,
            "error": self.error,
            "error_code": self.error_code,
            "output": _text(self.output),
            "totals": self.totals(),
            "shards": {"total": self.shards, "reused": self.reused_shards},
            "timings": self.timings,
            "programs": self.last_merge.get("programs", []),
            "inputs": [_input_json(file) for file in self.inputs],
        }


def counted(count: int, noun: str) -> str:
    """As in "1 run" and "1,200 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _input_json(file: Scanned) -> Json:
    return {
        "path": _text(str(file.entry.file.place)),
        "kind": file.kind,
        "bytes": file.size,
        "weight": file.entry.weight,
        "fate": file.fate,
        **({"code": file.code, "cause": _text(file.cause)} if file.cause else {}),
    }


def _text(text: str) -> str:
    """File names need not be Unicode, and JSON must."""
    return os.fsencode(text).decode(errors="replace")
