"""The servers that the tests start, all on loopback."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

LOOPBACK = "127.0.0.1"
PATIENCE = 300
NO_DASHBOARD = ["--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]


def until(condition: Callable):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def environment(**settings: str) -> dict[str, str]:
    """Ours, without whatever could lead to a real store, proxy or cluster."""
    foreign = re.compile(r"AWS_|FSSPEC_|DASK_|DEBUGINFOD_|.*_PROXY$", re.IGNORECASE)
    kept = {name: value for name, value in os.environ.items() if not foreign.match(name)}
    return kept | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "FSSPEC_CONFIG_DIR": os.devnull,
        **settings,
    }


@contextlib.contextmanager
def python(log: Path, env: dict[str, str], *arguments: str) -> Iterator[subprocess.Popen]:
    with log.open("w") as file:
        command = [sys.executable, "-m", *arguments]
        process = subprocess.Popen(command, env=env, cwd=log.parent, stdout=file, stderr=file)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@dataclass
class Cluster:
    address: str
    workers: list[subprocess.Popen]
    directory: Path
    env: dict[str, str]

    def wait_until_idle(self) -> None:
        with Client(self.address, set_as_default=False) as client:
            until(lambda: not any(client.processing().values()))


@contextlib.contextmanager
def start_cluster(directory: Path, env: dict[str, str]) -> Iterator[Cluster]:
    """A scheduler and three worker processes. With no nanny, a killed worker stays dead."""
    with contextlib.ExitStack() as stack:

        def dask(name: str, *arguments: str) -> subprocess.Popen:
            bound = ["dask", *arguments, f"--host={LOOPBACK}", *NO_DASHBOARD]
            return stack.enter_context(python(directory / f"{name}.log", env, *bound))

        dask("scheduler", "scheduler", "--port=0")
        address = _logged(directory / "scheduler.log", r"Scheduler at: +(tcp://\S+)\n")
        options = ["--no-nanny", "--nthreads=1", f"--local-directory={directory}"]
        workers = [dask(f"worker{number}", "worker", address, *options) for number in range(3)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(workers), timeout=PATIENCE)
        yield Cluster(address, workers, directory, env)


@dataclass
class S3Server:
    options: dict
    log: Path

    def env(self) -> dict[str, str]:
        return environment(FSSPEC_S3=json.dumps(self.options))

    def whole_downloads(self, key: str) -> int:
        return len(re.findall(rf'GET /{re.escape(key)} HTTP/1\.1\S*" 200 ', self.log.read_text()))


@contextlib.contextmanager
def start_s3(directory: Path) -> Iterator[S3Server]:
    log = directory / "s3.log"
    with python(log, environment(), "moto.server", f"--host={LOOPBACK}", "--port=0"):
        options = {
            "endpoint_url": _logged(log, rf"Running on (http://{LOOPBACK}:\d+)\n"),
            "key": "dummy",
            "secret": "dummy",
            "client_kwargs": {"region_name": "eu-west-1"},
        }
        yield S3Server(options, log)


def _logged(log: Path, pattern: str) -> str:
    return until(lambda: re.search(pattern, log.read_text()))[1]
