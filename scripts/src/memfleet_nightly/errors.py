"""The ways in which a job ends without a result, each with memfleet's exit status for it."""


class JobError(Exception):
    """The job failed."""

    exit_status = 1

    def __init__(self, message: str, code: str = "other") -> None:
        """`code` becomes the summary's `error_code`."""
        super().__init__(message)
        self.code = code


class UsageError(JobError):
    """An option is wrong."""

    exit_status = 2


class GateError(JobError):
    """A `--fail-*` gate tripped."""

    exit_status = 3
