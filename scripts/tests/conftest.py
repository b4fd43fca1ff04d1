import os
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("night")

from cluster import environment, start_cluster  # noqa: E402
from night import REPOSITORY, Night  # noqa: E402


@pytest.fixture(scope="session")
def memfleet() -> Path:
    """The binary in $MEMFLEET, else a fresh build."""
    if given := os.environ.get("MEMFLEET"):
        return Path(given).resolve()
    target = REPOSITORY / "target"
    subprocess.run(["cargo", "build", f"--target-dir={target}"], cwd=REPOSITORY, check=True)
    return target / "debug/memfleet"


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster"), environment()) as started:
        yield started


@pytest.fixture
def night(tmp_path, memfleet, cluster) -> Night:
    return Night(tmp_path, memfleet, cluster)
