#!/usr/bin/env python3
"""Holds memfleet's prediction and advice against real clang and lld 22 builds.

For each service of the corpus, set of hosts and setting, it exports a profile, rebuilds the
service with it, reads the build's log and prints one row of a Markdown table. Logs are kept in
WORK, so a second run rebuilds only what a changed profile or flag makes stale.
"""

import argparse
import csv
import hashlib
import io
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, str]

HERE = Path(__file__).resolve().parent
LIFETIME = "-memprof-ave-lifetime-cold-threshold=1"
SETTINGS = {
    "default": [],
    "matching": ["-memprof-matching-cold-threshold=80"],
    "callsite": ["-memprof-callsite-cold-threshold=80"],
    "cloning": ["-memprof-cloning-cold-threshold=80"],
}
ADVISED = "advised"
CLONE_REMARKS = "-Wl,-mllvm,-pass-remarks=memprof-context-disambiguation"
HEADER = """\
| Service | Hosts | Setting | All bytes agree | Cold bytes agree \
| Cold MB hinted, predicted / logged | Not cold with a cold hint, predicted / logged \
| Clones, predicted / made |
|---|---|---|---|---|---|---|---|"""

HASH = re.compile(r"full allocation context (?:hash )?(\d+)")
COLD = re.compile(r"alloc type cold:| is Cold after| marked Cold ")
DROPPED = re.compile(r"Total size for (?:discarded|ignored) ")
CLONE = re.compile(r"created clone (\S+)$")


@dataclass
class Log:
    """What a build reported. It is read here, so that memfleet does not mark its own work."""

    hinted: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)
    clones: set[str] = field(default_factory=set)

    @staticmethod
    def read(path: Path) -> "Log":
        log = Log()
        with path.open() as lines:
            for line in lines:
                if context := HASH.search(line):
                    if COLD.search(line):
                        log.hinted.add(context[1])
                    elif DROPPED.search(line):
                        log.dropped.add(context[1])
                elif clone := CLONE.search(line):
                    log.clones.add(clone[1])
        return log


@dataclass
class Flags:
    """One setting, as memfleet, clang and lld take it."""

    thresholds: list[str]
    compile: list[str]
    link: list[str]


@dataclass
class Bench:
    memfleet: Path
    corpus: Path
    builder: Path
    work: Path
    budget: float

    def run(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.memfleet, *arguments], text=True)

    def merge(self, service: str, hosts: int) -> Path:
        index = self.work / f"{service}-{hosts}.mfi"
        dumps = sorted((self.corpus / "services/raw" / service).iterdir())[:hosts]
        self.run("merge", *dumps, "-b", self.corpus / "services/bin" / service, "-o", index)
        self.run("export", index, LIFETIME, "-o", index.with_suffix(".memprofdata"))
        return index

    def flags(self, index: Path, setting: str) -> Flags:
        if setting != ADVISED:
            flags = SETTINGS[setting]
            compile_flags = [word for flag in flags for word in ("-mllvm", flag)]
            return Flags(flags, compile_flags, [f"-Wl,-mllvm,{flag}" for flag in flags])
        budget = f"--budget={self.budget}"
        advice = json.loads(self.run("advise", index, LIFETIME, budget, "--format=json"))
        compile_flags = advice["compile_flags"]
        searched = re.compile(r"-memprof-(matching|callsite|cloning|keep-all)-")
        return Flags(
            list(filter(searched.match, compile_flags)), compile_flags, advice["link_flags"]
        )

    def rebuild(self, service: str, profile: Path, flags: Flags) -> Log:
        key = hashlib.sha256(profile.read_bytes() + repr(flags).encode()).hexdigest()[:16]
        kept = self.work / f"{profile.stem}-{key}.log"
        if not kept.exists():
            environment = os.environ | {
                "PROFILE": str(profile),
                "SERVICES": service,
                "HINT_COMPILE_FLAGS": " ".join(flags.compile),
                "HINT_LINK_FLAGS": " ".join([*flags.link, CLONE_REMARKS]),
            }
            out = self.work / "build"
            # lld prints its remarks to stdout.
            remarks = subprocess.check_output([self.builder, out, "hinted"], env=environment)
            kept.write_bytes((out / "rehinted" / service / "build.log").read_bytes() + remarks)
        return Log.read(kept)

    def report(self, index: Path, view: str, flags: Flags) -> list[Row]:
        text = self.run(
            "report", index, f"--by={view}", "--format=csv", LIFETIME, *flags.thresholds
        )
        return list(csv.DictReader(io.StringIO(text)))

    def row(self, service: str, index: Path, setting: str) -> list[str]:
        flags = self.flags(index, setting)
        log = self.rebuild(service, index.with_suffix(".memprofdata"), flags)
        contexts = self.report(index, "context", flags)
        (program,) = self.report(index, "program", flags)
        cold = [row for row in contexts if row["type"] == "cold"]
        warm = [row for row in contexts if row["type"] != "cold"]

        def logged(row: Row) -> bool:
            return row["context_hash"] in log.hinted

        def predicted(row: Row) -> bool:
            return row["hint"] == "cold"

        def agrees(row: Row) -> bool:
            return logged(row) == predicted(row)

        wrongly_cold = size(warm, lambda row: logged(row) or row["context_hash"] in log.dropped)
        return [
            percent(size(contexts, agrees), size(contexts)),
            percent(size(cold, agrees), size(cold)),
            f"{size(cold, predicted) / 1e6:.2f} / {size(cold, logged) / 1e6:.2f}",
            percent(int(program["notcold_hinted_cold_bytes"]), size(warm))
            + f" / {percent(wrongly_cold, size(warm))}",
            f"{program['clones']} / {len(log.clones)}",
        ]


def size(rows: Iterable[Row], counts: Callable[[Row], bool] = lambda _: True) -> int:
    return sum(int(row["bytes"]) for row in rows if counts(row))


def percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def main() -> None:
    settings = [*SETTINGS, ADVISED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="where benches/corpus/build put the services")
    parser.add_argument("work", type=Path, help="folder for indexes, profiles, builds and logs")
    parser.add_argument("--memfleet", type=Path, default=HERE.parent / "target/release/memfleet")
    parser.add_argument("--builder", type=Path, default=HERE / "corpus/build")
    parser.add_argument("--services", nargs="+", default=["routes", "catalog", "rules"])
    parser.add_argument("--hosts", nargs="+", type=int, default=[1, 16])
    parser.add_argument("--settings", nargs="+", choices=settings, default=settings)
    parser.add_argument("--budget", type=float, default=5, help="for the advised setting")
    options = parser.parse_args()

    options.work.mkdir(parents=True, exist_ok=True)
    paths = (options.memfleet, options.builder, options.work)
    memfleet, builder, work = (path.resolve() for path in paths)
    bench = Bench(memfleet, options.corpus, builder, work, options.budget)
    print(HEADER)
    for service in options.services:
        for hosts in options.hosts:
            index = bench.merge(service, hosts)
            for setting in options.settings:
                cells = [service, str(hosts), setting, *bench.row(service, index, setting)]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
