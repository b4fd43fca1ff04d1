"""Workers and drivers die, and the result stays the same."""

import os
import signal

import psutil

from cluster import LOOPBACK, environment, start_cluster, until
from night import WORK, Night, dump

ARGUMENTS = "dumps -b binaries"
SHARD = "merge --weighted-input"
SCAN = "--format=json --weighted-input"
REDUCTION = "merge --output=partial"


def test_a_worker_is_killed_in_the_middle_of_a_shard(tmp_path, tmp_path_factory, memfleet):
    with start_cluster(tmp_path_factory.mktemp("cluster"), environment()) as cluster:
        night = Night(tmp_path, memfleet, cluster)
        # Only one call can make the directory. Its parent is the worker that runs it.
        night.hook(SHARD, 'mkdir "$root/once" 2>/dev/null && kill -9 $PPID && exit')
        night.assert_same_as_single_merge(ARGUMENTS, "--retries=0")
        ends = [worker.poll() for worker in cluster.workers]
        assert (ends.count(-signal.SIGKILL), ends.count(None)) == (1, 2)
        assert len(night.calls(SHARD)) == 6 + 1
        assert not (night.out / WORK).exists()


def test_a_task_that_fails_once_is_tried_again(night):
    night.hook(SHARD, 'mkdir "$root/once" 2>/dev/null && kill -9 $$')
    night.assert_same_as_single_merge(ARGUMENTS)
    assert len(night.calls(SHARD)) == 6 + 1


def crash(night: Night, arguments: str = ARGUMENTS, cause: int = signal.SIGKILL) -> None:
    """Ends a job once all its shards are merged."""
    night.hook(REDUCTION, 'touch "$root/busy"; until [ -e "$root/go" ]; do sleep 0.1; done; exit 1')
    job = night.start_job(arguments)
    try:
        until((night.root / "busy").exists)
        job.send_signal(cause)
        night.finish(job, -cause if cause == signal.SIGKILL else 1)
        night.cluster.wait_until_idle()
    finally:
        night.hook("")
        night.write("go", b"")
    assert not (night.out / "fleet.mfi").exists()


def rerun(night: Night, arguments: str = ARGUMENTS) -> tuple[int, int]:
    """Returns how many shards were reused, and how many merged."""
    shards = night.assert_same_as_single_merge(arguments)["shards"]
    assert len(night.calls(SHARD)) == shards["total"] - shards["reused"]
    assert not (night.out / WORK).exists()
    return shards["reused"], shards["total"] - shards["reused"]


def test_a_rerun_reads_no_input_again(night):
    night.write("out/summary.json", b'{"status": "done"}')
    crash(night)
    assert night.summary()["status"] == "unfinished"
    assert rerun(night) == (6, 0)
    assert night.calls(SCAN) == []


def test_a_terminated_job_says_so_in_its_summary(night):
    crash(night, cause=signal.SIGTERM)
    assert (night.summary()["status"], night.summary()["totals"]["merged"]) == ("failed", 6)
    assert rerun(night) == (6, 0)


def test_a_rerun_notices_new_and_changed_inputs(night):
    crash(night)
    changed = night.root / "dumps/atlas-host1.memprofraw"
    before = changed.stat()
    changed.write_bytes(dump("atlas-host1", 1))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    night.write("dumps/late", dump("inbox-host1", 1))
    assert rerun(night) == (5, 2)
    assert len(night.calls(SCAN)) == 2


def test_a_rerun_notices_a_changed_binary_only_where_it_is_used(night):
    crash(night)
    (night.root / "binaries/inbox").rename(night.root / "binaries/mail")
    assert rerun(night) == (3, 3)


def test_a_rerun_notices_other_options(night):
    crash(night)
    assert rerun(night, f"{ARGUMENTS} --name=all") == (0, 6)


def test_a_rerun_notices_another_memfleet(night):
    crash(night)
    night.write("memfleet", (night.root / "memfleet").read_bytes() + b"# Rebuilt.\n")
    assert rerun(night) == (0, 6)


def test_a_rerun_trusts_no_damaged_file(night):
    crash(night)
    stored = sorted(path for path in (night.out / WORK).iterdir() if path.suffix != ".record")
    cut, flipped, lost, misrecorded = stored[:4]
    cut.write_bytes(cut.read_bytes()[:-1])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    lost.unlink()
    record = misrecorded.with_suffix(".record")
    record.write_bytes(record.read_bytes().replace(b"merged", b"unused"))
    assert rerun(night) == (2, 4)


def test_failing_nights_do_not_pile_up(night):
    night.write("dumps/empty", b"")
    night.job(ARGUMENTS, status=1)
    first = {path.name for path in (night.out / WORK).iterdir()}
    night.job(f"{ARGUMENTS} --name=all", status=1)
    second = {path.name for path in (night.out / WORK).iterdir()}
    assert len(second) == len(first)
    assert not first & second


def test_the_local_cluster_listens_only_on_loopback(night):
    night.hook(REDUCTION, 'touch "$root/busy"; until [ -e "$root/go" ]; do sleep 0.1; done')
    job = night.start_job(f"{ARGUMENTS} --workers=2", local=True)
    try:
        until((night.root / "busy").exists)
        driver = psutil.Process(job.pid)
        family = [driver, *driver.children()]
        sockets = [it for process in family for it in process.net_connections("inet")]
        assert {it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN} == {LOOPBACK}
    finally:
        night.write("go", b"")
    night.finish(job)
    night.assert_index_is_that_of(ARGUMENTS)
