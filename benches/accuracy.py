#!/usr/bin/env python3
"""Holds memfleet's figures against what the allocator gets when real builds run.

Each program is profiled on hosts 0 to 2 and rebuilt with clang and lld 22 under each setting. The
judge then says which contexts ran cold, and that is compared with the prediction and the walk.
Last, the default build is rehinted and run on host 3, which the profile has not seen. Builds are
kept in WORK, so a second run repeats only those whose profile or flags have changed.
"""

import argparse
import csv
import hashlib
import io
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
LIFETIME = "-memprof-ave-lifetime-cold-threshold=1"
SERVICES = ["routes", "catalog", "rules"]
REAL = sorted(recipe.parent.name for recipe in HERE.glob("corpus/real/*/recipe.sh"))
SETTINGS = ["default", "infallible", "advised"]
SEARCHED = tuple(f"-memprof-{name}-" for name in ("matching", "callsite", "cloning", "keep-all"))
TRAINING_SEEDS, UNSEEN_SEED = "0 1 2", "3"
HEADER = """\
| Program | Setting | Cold bytes that run cold: promised | measured \
| Not-cold bytes that run cold: promised | measured | Error of `hint` | Error of `built` |
|---|---|--:|--:|--:|--:|--:|--:|"""


@dataclass
class Flags:
    """One setting, as memfleet, clang and lld take it."""

    memfleet: list[str]
    compile: list[str]
    link: list[str]


@dataclass
class Program:
    name: str
    memfleet: Path
    corpus: Path
    work: Path
    budget: float

    def run(self, *arguments: str | Path) -> str:
        done = subprocess.run([self.memfleet, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def prepare(self) -> None:
        if self.name in SERVICES:
            dumps, binaries = (self.corpus / "services" / it for it in (f"raw/{self.name}", "bin"))
        else:
            dumps, binaries = (self.corpus / "real" / self.name / it for it in ("dumps", "bin"))
        hosts = sorted(dumps.iterdir())
        self.work.mkdir(parents=True, exist_ok=True)
        self.run("merge", *hosts[:3], "-b", binaries, "-o", self.work / "seen.mfi")
        self.run("export", self.work / "seen.mfi", LIFETIME, "-o", self.work / "profile")
        for name, inputs in ("seen", hosts[:3]), ("unseen", hosts[3:4]):
            full = self.work / f"{name}.memprofdata"
            self.run("merge", *inputs, "-b", binaries, "--memprof-full-schema", "-o", full)

    def flags(self, setting: str) -> Flags:
        if setting != "advised":
            flags = ["-fnew-infallible"] * (setting == "infallible")
            return Flags(flags, flags, [])
        options = (LIFETIME, f"--budget={self.budget}", "--format=json")
        advice = json.loads(self.run("advise", self.work / "seen.mfi", *options))
        searched = [flag for flag in advice["compile_flags"] if flag.startswith(SEARCHED)]
        return Flags(searched, advice["compile_flags"], advice["link_flags"])

    def build(self, folder: Path, flags: Flags, seeds: str, binary: str = "") -> None:
        """Puts a hinted binary into `folder`, with the trace of its runs."""
        environment = os.environ | {
            "PROFILE": str(self.work / "profile"),
            "HINT_COMPILE_FLAGS": " ".join(flags.compile),
            "HINT_LINK_FLAGS": " ".join(flags.link),
            "SEEDS": seeds,
            "SERVICES": self.name,
            "BINARY": binary,
        }
        command: list[str | Path]
        if self.name in SERVICES:
            command = [HERE / "corpus/build", self.work / "build", "hinted"]
            built = self.work / "build/rehinted" / self.name
        else:
            command = [HERE / "corpus/real/build", self.corpus / "real", self.name]
            built = self.corpus / "real" / self.name / "hinted"
        subprocess.run(command, env=environment, check=True)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(built, folder)

    def built_with(self, flags: Flags) -> Path:
        inputs = (self.work / "profile").read_bytes() + repr(flags).encode()
        folder = self.work / hashlib.sha256(inputs).hexdigest()[:16]
        if not folder.exists():
            self.build(folder, flags, TRAINING_SEEDS)
        return folder

    def judge(self, hosts: str, folder: Path) -> dict[str, Any]:
        profile, summary = self.work / f"{hosts}.memprofdata", folder / "judge.json"
        if not summary.exists():
            command: list[str | Path] = [HERE / "corpus/judge.py", profile, folder]
            summary.write_bytes(subprocess.check_output([*command, "--csv", folder / "judge.csv"]))
        judged: dict[str, Any] = json.loads(summary.read_text())
        return judged

    def compared(self, setting: str) -> list[str]:
        flags = self.flags(setting)
        folder = self.built_with(flags)
        judged = self.judge("seen", folder)
        with (folder / "judge.csv").open() as file:
            ran = {row["context_hash"]: int(row["ran_cold_bytes"]) for row in csv.DictReader(file)}
        options = ("--by=context", "--format=csv", f"--hinted-binary={folder / self.name}")
        report = self.run("report", self.work / "seen.mfi", LIFETIME, *flags.memfleet, *options)
        rows = list(csv.DictReader(io.StringIO(report)))

        def cold_by(column: str, row: dict[str, str]) -> int:
            return int(row["bytes"]) * (row[column] == "cold")

        def error(column: str) -> str:
            wrong = sum(abs(cold_by(column, row) - ran[row["context_hash"]]) for row in rows)
            return percent(wrong, judged["cold_bytes"])

        cold = sum(cold_by("hint", row) for row in rows if row["type"] == "cold")
        not_cold = sum(cold_by("hint", row) for row in rows) - cold
        promised = percent(cold, judged["cold_bytes"]), percent(not_cold, not_cold_bytes(judged))
        return [*beside(promised, judged), error("hint"), error("built")]

    def rehinted(self) -> list[str]:
        flags, binary = self.flags("default"), self.work / "rehinted-binary"
        paths = (self.work / "seen.mfi", self.built_with(flags) / self.name, "-o", binary)
        options = (LIFETIME, f"--budget={self.budget}", "--format=json")
        _, after = json.loads(self.run("rehint", *paths, *options))["rows"]
        self.build(self.work / "rehinted", flags, UNSEEN_SEED, str(binary))
        promised = percent(after["cold_share"], 1), percent(after["notcold_share"], 1)
        return [*beside(promised, self.judge("unseen", self.work / "rehinted")), "", ""]


def not_cold_bytes(judged: dict[str, Any]) -> int:
    return int(judged["bytes"] - judged["cold_bytes"])


def beside(promised: tuple[str, str], judged: dict[str, Any]) -> list[str]:
    cold = percent(judged["cold_ran_cold"], judged["cold_bytes"])
    not_cold = percent(judged["notcold_ran_cold"], not_cold_bytes(judged))
    return [promised[0], cold, promised[1], not_cold]


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def main() -> None:
    settings = [*SETTINGS, "rehinted"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds services/ and real/")
    parser.add_argument("work", type=Path, help="folder for indexes, profiles and builds")
    parser.add_argument("--memfleet", type=Path, default=HERE.parent / "target/release/memfleet")
    parser.add_argument("--programs", nargs="+", choices=REAL + SERVICES, default=REAL + SERVICES)
    parser.add_argument("--settings", nargs="+", choices=settings, default=settings)
    parser.add_argument("--budget", type=float, default=5, help="for advise and rehint")
    options = parser.parse_args()

    paths = (options.memfleet, options.corpus, options.work)
    memfleet, corpus, work = (path.resolve() for path in paths)
    print(HEADER)
    for name in options.programs:
        program = Program(name, memfleet, corpus, work / name, options.budget)
        program.prepare()
        for setting in options.settings:
            cells = program.rehinted() if setting == "rehinted" else program.compared(setting)
            print("|", " | ".join([name, setting, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
