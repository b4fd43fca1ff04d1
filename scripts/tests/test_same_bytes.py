"""Whatever a night holds, the job's index is that of one `memfleet merge`."""

import json
import os
import shutil

import pytest

from night import WORK, compressed, dump

COLD = "--memprof-ave-lifetime-cold-threshold=300"


def test_writes_the_index_the_profiles_the_report_and_a_summary(night):
    summary = night.assert_same_as_single_merge("dumps -b binaries", f"{COLD} -memprof-version=3")
    assert (summary["status"], summary["shards"]) == ("done", {"total": 6, "reused": 0})
    assert summary["totals"]["runs"] == 6
    night.memfleet(f"export single.mfi -o {{program}}.memprofdata {COLD} --memprof-version=3")
    night.memfleet(f"report single.mfi -o report.html {COLD}")
    outputs = ["profiles/atlas.memprofdata", "profiles/inbox.memprofdata", "report.html"]
    for name in outputs:
        assert (night.out / name).read_bytes() == (night.root / name.split("/")[-1]).read_bytes()
    written = {str(path.relative_to(night.out)) for path in night.out.rglob("*")}
    assert written == {*outputs, "profiles", "fleet.mfi", "summary.json"}


@pytest.mark.parametrize(("shard_size", "shards"), [("1", 5), ("1GB", 1)])
def test_files_that_share_a_run_count_it_once(night, shard_size, shards):
    night.write("dumps/again/copy", dump("atlas-host1"))
    night.write("dumps/again/a, 'b'\n.zst", compressed(dump("atlas-host1")))
    night.write("dumps/longer", compressed(dump("atlas-host2") + dump("atlas-host2", 1)))
    night.write("dumps/two-programs", dump("atlas-host3") + dump("inbox-host1"))
    night.write("dumps/two-runs", compressed(dump("inbox-host1") + dump("inbox-host2", 5)))
    night.write(os.fsdecode(b"dumps/not-unicode-\xff"), dump("inbox-host3"))
    night.job(f"dumps -b binaries --shard-size={shard_size}")
    summary, single = night.summary(), night.assert_index_is_that_of("dumps -b binaries")
    assert summary["totals"]["runs"] == single["totals"]["runs"] == 7
    assert summary["shards"]["total"] == shards


def test_weights_and_lists_as_people_save_them(night):
    night.write("more, and more/dump", dump("inbox-host1", 1))
    night.write("heavy/dump", dump("atlas-host1", 1))
    night.memfleet("merge dumps/inbox-host2.memprofraw -b binaries -o old.mfi")
    lines = ["# tonight", "", '+7, "heavy"', ",,", "more, and more", "2;old.mfi;"]
    night.write("list", "\r\n".join(lines).encode("utf-8-sig"))
    arguments = "--weighted-input=3,dumps/atlas-host2.memprofraw -f list -b binaries"
    summary = night.assert_same_as_single_merge(arguments)
    assert [it["weight"] for it in summary["inputs"]] == [3, 7, 1, 2]


def test_names_are_the_same_in_every_shard(night):
    for name in ("z/maps", "a/zebra", "m/aardvark.debug"):
        night.write(f"binaries/{name}", (night.root / "binaries/atlas").read_bytes())
    build = json.loads(night.memfleet("scan dumps --format json").stdout)["inputs"][-1]["runs"][0]
    night.write("names", f"\ufeff# services\r\n{build['build']} mail [eu]*\r\n".encode())
    summary = night.assert_same_as_single_merge("dumps -b binaries --program-map names")
    assert [it["name"] for it in summary["programs"]] == ["aardvark", "mail [eu]*"]
    assert (night.out / "profiles/mail [eu]*.memprofdata").exists()


def test_a_damaged_copy_of_a_binary_gives_way_to_a_good_one(night):
    whole = (night.root / "binaries/atlas").read_bytes()
    night.write("binaries/a/atlas", whole[:4096].ljust(len(whole), b"\0"))
    night.assert_same_as_single_merge("dumps -b binaries", "--shard-size=1GB")


def test_an_in_place_rerun_reads_only_what_is_new(night):
    night.job("dumps -b binaries")
    night.write("dumps/new", dump("atlas-host1", 1))
    night.write("dumps/old-and-new", dump("inbox-host1") + dump("atlas-host1", 2))
    night.job("out dumps -b binaries")
    night.assert_index_is_that_of("dumps -b binaries")
    totals = night.summary()["totals"]
    assert [totals[it] for it in ("runs", "merged", "duplicate", "passed_over")] == [8, 3, 6, 4]
    assert night.summary()["shards"]["total"] == 2


def test_indexes_that_contain_each_other_and_a_profile_that_one_holds(night):
    (night.root / "old").mkdir()
    night.memfleet("merge dumps/atlas-host1.memprofraw -b binaries -o old/small.mfi.zst")
    night.memfleet("merge dumps/inbox-host1.memprofraw -b binaries -o old/profile.yaml")
    night.memfleet("merge old/small.mfi.zst old/profile.yaml --name other -o old/large.mfi")
    summary = night.assert_same_as_single_merge("old dumps -b binaries")
    assert [it["name"] for it in summary["programs"]] == ["atlas", "inbox", "other"]


@pytest.mark.parametrize(
    ("beside", "program"),
    [
        ("dumps -b binaries/atlas --failure-mode all", "atlas"),
        ("dumps -b binaries --name=-all", "-all"),
        ("inbox.mfi", "inbox"),
        ("inbox.mfi dumps/atlas-host1.memprofraw -b binaries", "atlas"),
        ("", "default"),
    ],
)
def test_llvm_profiles_join_the_program_beside_them(night, beside, program):
    night.memfleet("merge dumps/inbox-host1.memprofraw -b binaries -o inbox.mfi")
    night.memfleet("merge dumps/inbox-host2.memprofraw -b binaries -o a.yaml")
    night.memfleet("merge dumps/inbox-host3.memprofraw -b binaries -o b.memprofdata")
    summary = night.assert_same_as_single_merge(f"a.yaml b.memprofdata {beside}")
    assert summary["programs"][0]["name"] == program
    assert summary["programs"][0]["runs"] >= 2


def test_bad_inputs_are_left_out_and_other_files_passed_over(night):
    night.write("dumps/README", b"Tonight's dumps\n")
    night.write("dumps/empty", b"")
    night.write("dumps/cut\x1b[31m", dump("atlas-host1", 1) + dump("atlas-host2", 1)[:-8])
    night.write("dumps/cut.zst", compressed(dump("atlas-host1", 2))[:-20])
    night.write("dumps/gzipped.memprofraw.gz", b"\x1f\x8b\x08\xff\xfe")
    night.write("dumps/with-a-stranger", dump("atlas-host1", 3) + dump("inbox-host1"))
    night.write(f"dumps/{WORK}/unfinished", dump("atlas-host1", 4))
    night.write("elsewhere/dump", dump("atlas-host1", 5))
    night.write("notes", b"Named, so it must be a profile\n")
    shutil.copy(night.root / "binaries/inbox", night.root / "dumps/a-binary")
    (night.root / "dumps/linked").symlink_to("../elsewhere")
    (night.root / "dumps/loop").symlink_to(".")
    (night.root / "dumps/dangling").symlink_to("nowhere")
    os.mkfifo(night.root / "dumps/pipe")
    arguments = "dumps notes absent -b binaries/atlas"

    said = night.job(arguments, status=1).stderr
    assert "12 of 16 inputs cannot be used" in said
    assert said.count(f"error: {night.root}/") == 12
    assert "\x1b" not in said
    assert not (night.out / "fleet.mfi").exists()

    summary = night.assert_same_as_single_merge(f"{arguments} --failure-mode=warn")
    assert [summary["totals"][it] for it in ("runs", "skipped", "passed_over")] == [4, 12, 3]
    assert str(night.cluster.directory) not in json.dumps(summary)
