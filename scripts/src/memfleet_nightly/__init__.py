"""memfleet's nightly merge, spread over a Dask cluster.

Dask schedules and retries, and the `memfleet` binary reads and merges. This package decides what
goes where, so that the index is the one that a single `memfleet merge` would write.
"""

from .errors import GateError, JobError, UsageError
from .job import run
from .options import Input, Options
from .summary import Summary

__all__ = ["GateError", "Input", "JobError", "Options", "Summary", "UsageError", "run"]
