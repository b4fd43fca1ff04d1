"""The `memfleet-nightly` command."""

import argparse
import contextlib
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from importlib.metadata import version

from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

from .errors import JobError
from .job import log, run
from .options import Input, Options

_LOOPBACK = "127.0.0.1"

_DESCRIPTION = """\
Merges a fleet's MemProf dumps on a Dask cluster, into the index that one `memfleet merge` would
write, a profile per program, an HTML report and a summary. Every path may be an fsspec URL."""

_EPILOG = """\
Any --memprof-NAME=VALUE goes to `memfleet export` and `memfleet report`. Exit status: 0 done;
1 failed; 2 wrong usage; 3 a --fail-* gate tripped."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    parsed = _parse(sys.argv[1:] if arguments is None else arguments)
    _log_to_stderr()
    # Batch systems end a job with SIGTERM, and its summary is still to be written.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = Options(**{it.name: getattr(parsed, it.name) for it in fields(Options)})
        with _connect(parsed.scheduler, parsed.workers, options.num_threads) as client:
            summary = run(client, options)
    except KeyboardInterrupt:
        log.error("error: interrupted; the same command goes on from the finished shards")
        return JobError.exit_status
    except JobError as error:
        log.error("error: %s", error)
        return error.exit_status
    except Exception as error:  # Dask and each store's library have their own kinds.
        log.error("error: %s: %s", type(error).__name__, error)
        return JobError.exit_status
    log.info("Wrote %s: %s", summary.output, summary.headline())
    return 0


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    flags = [it for it in arguments if it.startswith(("-memprof-", "--memprof-"))]
    parsed = parser.parse_intermixed_args([it for it in arguments if it not in flags])
    if not (parsed.inputs or parsed.weighted_input or parsed.input_files):
        parser.error("no input: name a file or a directory")
    parsed.memprof_flags = flags
    return parsed


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "memfleet-nightly", description=_DESCRIPTION, epilog=_EPILOG, allow_abbrev=False
    )
    add = parser.add_argument
    add("inputs", metavar="INPUT", nargs="*", type=Input, help="what `memfleet merge` takes")
    add("-o", "--output", metavar="DIR", required=True, help="the directory for all outputs")
    add("--version", action="version", version=f"%(prog)s {version('memfleet-nightly')}")
    _add_merge_arguments(parser.add_argument_group("as for `memfleet merge`").add_argument)
    _add_cluster_arguments(parser.add_argument_group("cluster").add_argument)
    return parser


def _add_merge_arguments(add: Callable[..., object]) -> None:
    def repeated(*flags: str, **details: object) -> None:
        add(*flags, action="append", default=[], **details)

    repeated("-b", "--binaries", "--profiled-binary", metavar="PATH", help="ELF file or directory")
    repeated("-f", "--input-files", metavar="FILE", help="has PATH or WEIGHT,PATH on each line")
    repeated("--weighted-input", metavar="WEIGHT,PATH", help="counts WEIGHT times")
    add("--debuginfod", action="store_true", help="ask the workers' DEBUGINFOD_URLS for binaries")
    add("--name", help="the program that all dumps and LLVM profiles belong to")
    add("--program-map", metavar="FILE", help="has a build id and a program name on each line")
    add(
        "--failure-mode",
        choices=("any", "all", "warn"),
        default=Options.failure_mode,
        help="fail if any input is bad (the default), or only if all are",
    )
    add("--fail-on-skipped", metavar="PERCENT", help="a gate on bad inputs")
    add("--fail-on-unattributed", metavar="PERCENT", help="a gate on lost bytes")


def _add_cluster_arguments(add: Callable[..., object]) -> None:
    def tunable(*flags: str, help: str, **details: object) -> None:
        default = getattr(Options, flags[-1].lstrip("-").replace("-", "_"))
        add(*flags, default=default, help=f"{help} (default: {default})", **details)

    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (default: a local cluster)")
    add(
        "--workers", metavar="N", type=_at_least(1), help="of the local cluster (default: by cores)"
    )
    tunable("--memfleet", metavar="PATH", type=_command, help="the binary, on the workers")
    tunable("-j", "--num-threads", metavar="N", type=_at_least(1), help="threads for each task")
    tunable("--shard-size", metavar="BYTES", type=_size, help="input for each task, as in 500MB")
    tunable("--fan-in", metavar="N", type=_at_least(2), help="partial indexes merged at a time")
    tunable("--retries", metavar="N", type=_at_least(0), help="of a task that fails")


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"expected at least {least}")
        return int(text)

    return integer


def _size(text: str) -> int:
    with contextlib.suppress(ValueError):
        if text[:1].isdigit() and (size := parse_bytes(text)) > 0:
            return size
    raise argparse.ArgumentTypeError("expected a size, such as 500MB")


def _command(text: str) -> str:
    """Workers have their own working directories."""
    return os.path.abspath(text) if os.sep in text else text


@contextlib.contextmanager
def _connect(scheduler: str | None, workers: int | None, threads: int) -> Iterator[Client]:
    with contextlib.ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            # Dask serves status pages even without a dashboard, so those are bound too.
            LocalCluster(
                host=_LOOPBACK,
                n_workers=workers or max(1, CPU_COUNT // threads),
                threads_per_worker=1,
                processes=True,
                dashboard_address=None,
                worker_dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        yield stack.enter_context(Client(cluster, set_as_default=False))


class _Printable(logging.Formatter):
    """Keeps names from inputs from acting on the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "".join(it if it.isprintable() else ascii(it)[1:-1] for it in record.getMessage())


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
