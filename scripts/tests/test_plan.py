"""The planner's promises, on seeded random nights."""

import random
from collections import Counter

import pytest

from memfleet_nightly.binaries import Catalog
from memfleet_nightly.plan import MOST_BUILDS, plan
from memfleet_nightly.scan import Run, Scanned
from memfleet_nightly.storage import File, Place
from memfleet_nightly.tool import MOST_FILES, Entry

MB = 10**6


def catalog(builds: int) -> Catalog:
    files = {File(Place("", f"/bin/{n}"), MB, ""): (f"b{n}", f"p{n // 2}") for n in range(builds)}
    return Catalog([Entry(file, 1, False) for file in files], files)


def dumps(name: int, *runs: tuple[int, int], size: int = MB) -> Scanned:
    """A file of runs, each given as its build and its id."""
    entry = Entry(File(Place("", f"/dumps/{name}"), size, ""), 1, False)
    held = tuple(Run(f"{b}-{run}", "", 1, f"b{b}", f"b{b}", size) for b, run in runs)
    return Scanned(entry, "unused", kind="dumps", size=size, runs=held)


def names(shards: list[list[Scanned]]) -> set[frozenset[str]]:
    return {frozenset(file.entry.file.place.name for file in shard) for shard in shards}


@pytest.mark.parametrize("seed", range(10))
def test_each_file_and_each_run_is_in_one_shard_whatever_the_order(seed):
    chance = random.Random(seed)

    def runs():
        count = chance.choice([1, 1, 1, 2, 3])
        return [(chance.randrange(8), chance.randrange(100)) for _ in range(count)]

    files = [dumps(name, *runs()) for name in range(400)]
    shards = plan(files, catalog(6), 10 * MB).shards
    assert len(shards) > 20
    assert sorted(id(file) for shard in shards for file in shard) == sorted(map(id, files))
    held = [{run.id for file in shard for run in file.runs} for shard in shards]
    assert set(Counter(run for runs in held for run in runs).values()) == {1}
    chance.shuffle(files)
    assert names(plan(files, catalog(6), 10 * MB).shards) == names(shards)


def test_only_a_build_that_is_too_large_for_a_shard_is_divided():
    files = [dumps(name, (name % 100, name)) for name in range(2000)]
    files += [dumps(name, (100, name)) for name in range(2000, 2400)]
    shards = plan(files, catalog(101), 100 * MB).shards
    readers = Counter(build for it in shards for build in {file.runs[0].build for file in it})
    assert 4 <= readers.pop("b100") <= 8
    assert set(readers.values()) == {1}
    assert max(map(len, shards)) <= 100


def test_a_late_file_leaves_the_other_shards_as_they_were():
    files = [dumps(name, (name % 7, name)) for name in range(1000)]
    before = names(plan(files[1:], catalog(7), 20 * MB).shards)
    assert len(before - names(plan(files, catalog(7), 20 * MB).shards)) <= 1


def test_small_files_and_builds_are_bounded_in_number():
    files = [dumps(name, (0, name), size=1) for name in range(3 * MOST_FILES)]
    files += [dumps(-build, (build, 0), size=1) for build in range(1, 200)]
    for shard in plan(files, catalog(200), 1000 * MB).shards:
        assert len(shard) <= MOST_FILES
        assert len({file.runs[0].build for file in shard}) <= MOST_BUILDS
