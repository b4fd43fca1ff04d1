"""Inputs, binaries and outputs on an object store."""

import json
import shutil
import subprocess
import uuid

import pytest
import s3fs

from cluster import start_cluster, start_s3
from night import Night, compressed, dump

MAIN = "char *make(); char *volatile kept; int main() { kept = make(); kept = new char[9]; }"
LIBRARY = "char *volatile made; char *make() { made = new char[77]; return made; }"
CLANG = "clang++-22 -g -fmemory-profile -fdebug-info-for-profiling -fdebug-compilation-dir=."
LINK = f"{CLANG} -fuse-ld=lld-22 -Wl,--build-id"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with start_s3(tmp_path_factory.mktemp("s3")) as started:
        yield started


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, server):
    with start_cluster(tmp_path_factory.mktemp("cluster"), server.env()) as started:
        yield started


class Bucket:
    def __init__(self, night: Night, store: s3fs.S3FileSystem) -> None:
        self.night, self.store, self.name = night, store, uuid.uuid4().hex
        store.mkdir(self.name)

    def upload(self, *directories: str) -> None:
        for directory in directories:
            for path in filter(lambda it: it.is_file(), (self.night.root / directory).rglob("*")):
                self.store.put_file(path, f"{self.name}/{path.relative_to(self.night.root)}")

    def job(self, arguments: str, status: int = 0) -> dict:
        """Runs a job in which `@` stands for the bucket, and downloads its index."""
        self.night.job(f"{arguments} -o @/out".replace("@", f"s3://{self.name}"), status)
        if status == 0:
            self.night.write("out/fleet.mfi", self.store.cat_file(f"{self.name}/out/fleet.mfi"))
        return json.loads(self.store.cat_file(f"{self.name}/out/summary.json"))

    def outputs(self) -> set[str]:
        return {key.split("/out/")[1] for key in self.store.find(f"{self.name}/out")}


@pytest.fixture
def bucket(night, server, monkeypatch) -> Bucket:
    for name, value in server.env().items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    return Bucket(night, s3fs.S3FileSystem(**server.options, use_listings_cache=False))


def test_reads_and_writes_through_s3_and_resumes_there(night, bucket, server):
    night.write("dumps/odd [name]*?.zst", compressed(dump("atlas-host1") + dump("inbox-host1")))
    night.write("dumps/README", b"Tonight's dumps\n")
    night.write("dumps/empty", b"")
    night.write("dumps-of-another-fleet/dump", dump("atlas-host1", 1))
    night.write("binaries/copy/inbox", (night.root / "binaries/inbox").read_bytes())
    shutil.copy(shutil.which("sh"), night.root / "binaries/unrelated")
    bucket.upload("dumps", "dumps-of-another-fleet", "binaries")
    bucket.store.pipe_file(f"{bucket.name}/dumps/folder/", b"")

    failed = bucket.job("@/dumps @/absent -b @/binaries", status=1)
    skipped = [it["path"] for it in failed["inputs"] if it["fate"] == "skipped"]
    assert skipped == [f"s3://{bucket.name}/{name}" for name in ("dumps/empty", "absent")]
    assert "fleet.mfi" not in bucket.outputs()

    summary = bucket.job("@/dumps -b @/binaries --failure-mode=all")
    single = night.assert_index_is_that_of("dumps -b binaries --failure-mode=all")
    assert summary["totals"] == single["totals"]
    assert summary["shards"] == {"total": 5, "reused": 5}
    profiles = {"profiles/atlas.memprofdata", "profiles/inbox.memprofdata"}
    assert bucket.outputs() == {"fleet.mfi", "report.html", "summary.json", *profiles}

    names = ("atlas", "copy/inbox", "inbox", "unrelated")
    assert [server.whole_downloads(f"{bucket.name}/binaries/{it}") for it in names] == [3, 3, 0, 0]

    night.write("dumps/new", dump("inbox-host1", 1))
    bucket.upload("dumps")
    assert bucket.job("@/out @/dumps -b @/binaries --failure-mode=all")["totals"]["runs"] == 7
    night.assert_index_is_that_of("dumps -b binaries --failure-mode=all")


@pytest.mark.parametrize(
    ("compile", "pack", "binaries"),
    [
        ("", "mkdir debug && keep debug/other-name.debug && llvm-strip-22 main", "@/built"),
        ("", "keep main.debug && llvm-strip-22 main", "@/built/main -b @/built/libmake.so"),
        ("-gsplit-dwarf", "mkdir dwo && mv ./*.dwo dwo", "@/built"),
        ("-gsplit-dwarf", "mkdir dwo && mv make.dwo dwo", "built"),
        ("-gsplit-dwarf", "llvm-dwp-22 -e main -o main.dwp && rm main.dwo", "@/built"),
    ],
    ids=["debug file", "named and stripped", "dwo", "dwo on a disk", "dwp"],
)
def test_libraries_and_debug_files_reach_the_workers(night, bucket, compile, pack, binaries):
    night.write("built/main.cc", MAIN.encode())
    night.write("built/make.cc", LIBRARY.encode())
    script = f"""
        keep() {{ llvm-objcopy-22 --only-keep-debug main "$1"; }}
        {CLANG} {compile} -fPIC -c main.cc make.cc
        {LINK} -shared make.o -o libmake.so
        {LINK} main.o -L. -lmake -o main
        LD_LIBRARY_PATH=. MEMPROF_OPTIONS=log_path=stdout ./main >dump
        rm ./*.o
        {pack}
    """
    subprocess.run(["sh", "-ec", script], cwd=night.root / "built", check=True)
    bucket.upload("built")
    summary = bucket.job(f"@/built/dump -b {binaries}")
    night.assert_index_is_that_of(f"built/dump -b {binaries.replace('@/', '')}")
    assert (summary["totals"]["contexts"], summary["totals"]["bytes"]) == (2, 77 + 9)
