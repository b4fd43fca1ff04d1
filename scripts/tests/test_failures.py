"""A job that cannot give the right result gives none, and says why."""

import pytest

from cluster import until
from night import WORK, dump

OUTPUTS = ("fleet.mfi", "report.html", "profiles/atlas.memprofdata")


def assert_fails(night, arguments: str, status: int, message: str) -> dict:
    for name in OUTPUTS:
        night.write(f"out/{name}", b"yesterday's")
    assert message in night.job(f"{arguments} --retries=0", status).stderr
    assert {(night.out / name).read_bytes() for name in OUTPUTS} == {b"yesterday's"}
    summary = night.summary()
    assert summary["status"] == ("gate_tripped" if status == 3 else "failed")
    assert message in summary["error"]
    return summary


def test_the_gate_on_skipped_inputs_counts_over_all_shards(night):
    night.write("dumps/empty", b"")
    night.write("dumps/zeros", bytes(100))
    arguments = "dumps -b binaries --failure-mode=all --fail-on-skipped"
    summary = assert_fails(night, f"{arguments}=24.9", 3, "25.0% of the inputs were skipped")
    assert (summary["totals"]["skipped"], summary["error_code"]) == (2, "gate")
    night.job(f"{arguments}=25%")
    assert night.summary()["shards"] == {"total": 6, "reused": 6}


def test_the_gate_on_unattributed_bytes_counts_over_all_shards(night):
    arguments = "dumps -b binaries --fail-on-unattributed"
    totals = assert_fails(night, f"{arguments}=0", 3, "bytes are in no context")["totals"]
    share = 100 * totals["unattributed_bytes"] / (totals["bytes"] + totals["unattributed_bytes"])
    night.job(f"{arguments}={share * 1.001}")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dumps --weighted-input 2,dumps/inbox-host1.memprofraw", "with two weights"),
        ("12.mfi --weighted-input 2,dumps/inbox-host1.memprofraw", "with two weights"),
        ("12.mfi dumps --name other", "under two program names"),
        ("12.mfi longer", "the shorter copy cannot be taken out"),
        ("12.mfi 23.mfi", "{root}/12.mfi"),
        ("dumps profile.yaml", "there are several beside it (atlas, inbox)"),
    ],
)
def test_conflicts_are_refused_in_every_failure_mode(night, arguments, message):
    for hosts in ("12", "23"):
        dumps = " ".join(f"dumps/inbox-host{host}.memprofraw" for host in hosts)
        night.memfleet(f"merge {dumps} -b binaries -o {hosts}.mfi")
    night.memfleet("export 12.mfi -o profile.yaml")
    night.write("longer", dump("inbox-host1") + dump("inbox-host1", 1))
    arguments += " -b binaries --failure-mode=all"
    night.memfleet(f"merge {arguments} -o single.mfi", status=1)
    summary = assert_fails(night, arguments, 1, message.format(root=night.root))
    assert summary["error_code"] == ("which_program" if "yaml" in arguments else "conflict")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("dumps --failure-mode=all", 1, "no input can be used"),
        ("binaries", 1, "found no dump, profile or index"),
        ("dumps -b absent", 1, "cannot take binaries from"),
        ("dumps --memfleet=./absent", 1, "a worker cannot find"),
        ("dumps --program-map=hook", 1, "{root}/hook:1:1: "),
        ("dumps --fail-on-skipped=101", 2, "expected a number from 0 to 100"),
        ("dumps --memprof-version=9", 2, "--memprof-version"),
    ],
)
def test_mistakes_are_named(night, arguments, status, message):
    assert_fails(night, arguments, status, message.format(root=night.root))


def test_no_output_is_replaced_if_the_last_one_cannot_be_made(night):
    night.hook("report fleet.mfi", "echo 'error: the disk is full' >&2; exit 1")
    assert_fails(night, "dumps -b binaries", 1, "the disk is full")


def test_a_worker_with_another_memfleet_is_refused(night):
    night.hook("--weighted-input", 'echo "# $$" >>"$root/memfleet"')
    assert_fails(night, "dumps -b binaries", 1, "and another has memfleet")


def test_an_update_of_the_index_by_another_job_is_not_lost(night):
    night.job("dumps/inbox-host1.memprofraw -b binaries")
    update = 'merge "$root/dumps/inbox-host2.memprofraw" -b "$root/binaries"'
    night.hook("report fleet.mfi", f'"$real" {update} -o "$root/out/fleet.mfi"')
    said = night.job("out/fleet.mfi dumps/inbox-host3.memprofraw -b binaries", status=1).stderr
    assert "changed while the job ran" in said
    night.assert_index_is_that_of("dumps/inbox-host2.memprofraw -b binaries")


def test_a_damaged_index_is_not_replaced_by_one_without_its_runs(night):
    night.write("out/fleet.mfi", b"yesterday's")
    arguments = "out/fleet.mfi dumps -b binaries --failure-mode=all"
    assert_fails(night, arguments, 1, "would lose all that it holds")


def test_dumps_are_not_dropped_for_an_index_that_then_goes_bad(night):
    night.memfleet("merge dumps/inbox-host1.memprofraw -b binaries -o old.mfi")
    night.hook("merge --weighted-input", 'truncate -s 100 "$root/old.mfi"')
    arguments = "old.mfi dumps -b binaries --failure-mode=all"
    assert_fails(night, arguments, 1, "old.mfi went bad while the job ran")


def test_a_second_job_on_one_directory_fails_and_leaves_the_first_alone(night):
    night.hook("export", 'touch "$root/busy"; until [ -e "$root/go" ]; do sleep 0.1; done')
    first = night.start_job("dumps -b binaries")
    try:
        until((night.root / "busy").exists)
        assert "another job is writing" in night.job("dumps -b binaries", status=1).stderr
    finally:
        night.write("go", b"")
    night.finish(first)
    night.assert_index_is_that_of("dumps -b binaries")
    assert not (night.out / WORK).exists()
