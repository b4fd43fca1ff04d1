"""A copy of the example fleet, and the two ways to merge it."""

import json
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from cluster import PATIENCE, Cluster

REPOSITORY = Path(__file__).resolve().parents[2]
FLEET = REPOSITORY / "examples/fleet"
NIGHTLY = Path(sys.executable).with_name("memfleet-nightly")
WORK = ".memfleet-nightly-work.tmp"


def dump(name: str, variant: int = 0) -> bytes:
    """An example dump. A variant has more accesses: it is another run, or a later dump of it."""
    content = bytearray((FLEET / f"dumps/{name}.memprofraw").read_bytes())
    (entries,) = struct.unpack_from("<Q", content, 32)
    place = entries + 8 + 8 + 4  # Past the count, the first stack id and its AllocCount.
    struct.pack_into("<Q", content, place, struct.unpack_from("<Q", content, place)[0] + variant)
    return bytes(content)


def compressed(content: bytes) -> bytes:
    return subprocess.run(["zstd", "-q"], input=content, capture_output=True, check=True).stdout


class Night:
    """Commands run in a directory with `dumps` and `binaries`. The job writes to `out`."""

    def __init__(self, root: Path, memfleet: Path, cluster: Cluster) -> None:
        self.root, self.real_memfleet, self.cluster = root, memfleet, cluster
        for name in ("dumps", "binaries"):
            shutil.copytree(FLEET / name, root / name)
        self.out = root / "out"
        self.wrap_memfleet()

    def write(self, name: str, content: bytes) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def wrap_memfleet(self) -> None:
        """The workers' memfleet logs its calls and sources `hook`, where a test stages faults."""
        root, real = shlex.quote(str(self.root)), shlex.quote(str(self.real_memfleet))
        script = f'#!/bin/sh\nroot={root} real={real}\necho "$*" >>"$root/calls"\n'
        script += '. "$root/hook"\nexec "$real" "$@"\n'
        self.write("memfleet", script.encode()).chmod(0o755)
        self.hook("")

    def hook(self, pattern: str, commands: str = "") -> None:
        """Has `commands` run before each call of memfleet whose arguments hold `pattern`."""
        self.write("hook", f'case "$*" in *"{pattern}"*) {commands};; esac\n'.encode())

    def calls(self, pattern: str) -> list[str]:
        """The last job's calls of memfleet whose arguments hold `pattern`."""
        return [it for it in (self.root / "calls").read_text().splitlines() if pattern in it]

    def memfleet(self, arguments: str, status: int = 0) -> subprocess.CompletedProcess:
        return self.finish(self.start([self.real_memfleet, *shlex.split(arguments)]), status)

    def start_job(self, arguments: str, *, local: bool = False) -> subprocess.Popen:
        """By default each group of files is a shard, and the reduction is a binary tree."""
        self.write("calls", b"")
        options = ["--memfleet=./memfleet", "--shard-size=1", "--fan-in=2", "--output=out"]
        options += [] if local else [f"--scheduler={self.cluster.address}"]
        return self.start([NIGHTLY, *options, *shlex.split(arguments)])

    def job(self, arguments: str, status: int = 0) -> subprocess.CompletedProcess:
        return self.finish(self.start_job(arguments), status)

    def start(self, command: list) -> subprocess.Popen:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.root, env=self.cluster.env, **pipes)

    def finish(self, process: subprocess.Popen, status: int = 0) -> subprocess.CompletedProcess:
        try:
            stdout, stderr = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def summary(self) -> dict:
        return json.loads((self.out / "summary.json").read_text())

    def assert_index_is_that_of(self, arguments: str) -> dict:
        """Compares with a single merge, and returns that merge's summary."""
        self.memfleet(f"merge {arguments} -o single.mfi --summary single.json")
        assert (self.out / "fleet.mfi").read_bytes() == (self.root / "single.mfi").read_bytes()
        return json.loads((self.root / "single.json").read_text())

    def assert_same_as_single_merge(self, arguments: str, job_only: str = "") -> dict:
        """Runs the job, and compares its index, totals and fates. Returns its summary."""
        self.job(f"{arguments} {job_only}")
        ours, single = self.summary(), self.assert_index_is_that_of(arguments)
        assert ours["totals"] == single["totals"]
        assert ours["programs"] == single["programs"]
        assert ours["inputs"] and self.fates(ours) == self.fates(single)
        return ours

    def fates(self, summary: dict) -> list[tuple]:
        described = ("kind", "weight", "fate", "code")
        return [(self.root / it["path"], *map(it.get, described)) for it in summary["inputs"]]
