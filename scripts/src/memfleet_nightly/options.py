"""What a job is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Input:
    """A file or directory, as a path or an fsspec URL, whose runs each count `weight` times."""

    url: str
    weight: int = 1


@dataclass(frozen=True, kw_only=True)
class Options:
    """The command line's options, under the same names. Paths may be fsspec URLs."""

    inputs: Sequence[Input]
    output: str
    weighted_input: Sequence[str] = ()
    input_files: Sequence[str] = ()
    binaries: Sequence[str] = ()
    debuginfod: bool = False
    name: str | None = None
    program_map: str | None = None
    failure_mode: Literal["any", "all", "warn"] = "any"
    fail_on_skipped: float | str | None = None
    fail_on_unattributed: float | str | None = None
    memprof_flags: Sequence[str] = ()
    """LLVM's thresholds and the profile's version, each as one `--memprof-NAME=VALUE`."""
    memfleet: str = "memfleet"
    num_threads: int = 1
    shard_size: int = 10**9
    fan_in: int = 16
    retries: int = 2

    def gate(self, name: str) -> list[str]:
        """The flag `--fail-on-NAME` if it is set. Its value is for memfleet to check."""
        limit = getattr(self, f"fail_on_{name}")
        return [] if limit is None else [f"--fail-on-{name}={limit}"]
