"""What `memfleet merge` decides from all its inputs at once, and no single shard can."""

import logging

from .errors import GateError, JobError
from .options import Options
from .storage import File, Place
from .summary import Summary

log = logging.getLogger(__package__)


def name_bad_inputs(summary: Summary, options: Options) -> None:
    """Logs each with its cause."""
    lead = "error:" if options.failure_mode == "any" else "warning: skipped"
    for file in summary.inputs:
        if file.fate == "skipped":
            log.warning("%s %s: %s", lead, file.entry.file.place, file.cause)


def check_inputs(summary: Summary, options: Options) -> None:
    """Applies the failure mode, and the gate on skipped inputs."""
    totals, limit = summary.totals(), options.fail_on_skipped
    skipped, inputs = totals["skipped"], totals["inputs"]
    if inputs == 0:
        raise JobError("found no dump, profile or index among the inputs")
    if skipped == inputs:
        raise JobError("no input can be used")
    if skipped and options.failure_mode == "any":
        raise JobError(
            f"{skipped} of {inputs} inputs cannot be used, so nothing was written; "
            "--failure-mode=all leaves bad inputs out"
        )
    if limit is not None and 100 * skipped > limit * inputs:
        raise GateError(
            f"{skipped / inputs:.1%} of the inputs were skipped, more than "
            f"--fail-on-skipped={limit:g} allows; nothing was written"
        )


def check_replaceable(index: Place, summary: Summary) -> None:
    """Refuses to lose what the old index holds, if it is an input."""
    for file in summary.inputs:
        listed = file.entry.file
        # Dumps were left unread for the sake of an index as it was scanned.
        if file.kind == "index" and File.at(listed.place) != listed:
            raise JobError(f"{listed.place} changed while the job ran; run it again")
        if file.fate == "skipped" and listed.size and listed.place.is_same(index):
            raise JobError(
                f"{index} was skipped as an input, and replacing it would lose all that it holds; "
                "restore it, or move it away"
            )
