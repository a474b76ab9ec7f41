import sys

import pytest

from mountproof.hosts.inside import capacity
from mountproof.hosts.inside.cgroups import Hierarchy

GB = 2**30


@pytest.mark.parametrize(
    ("cores", "memory", "clusters"), [(2, 24 * GB, 9), (16, 3 * GB, 5), (0.1, GB, 1), (2, -GB, 1), (96, 512 * GB, 64)]
)
def test_the_scarcest_of_cores_memory_and_the_harness_decides(cores, memory, clusters):
    assert capacity.clusters_that_fit(cores, memory) == clusters


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000", "memory.max": "3000", "memory.stat": "anon 1000\nfile 1900\n"},
        {
            "cpu.cfs_quota_us": "50000",
            "cpu.cfs_period_us": "100000",
            "memory.limit_in_bytes": "3000",
            "memory.stat": "rss 0\ntotal_cache 1900\ntotal_rss 1000\n",
        },
    ],
)
def test_the_limits_of_a_cgroup_above_ours_count_less_what_it_holds(tmp_path, monkeypatch, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(capacity, "own_cgroups", lambda: [Hierarchy("", str(tmp_path), str(tmp_path / "ours"))])
    monkeypatch.setattr(capacity, "clusters_that_fit", lambda cores, memory: (cores, memory))
    assert capacity.local_capacity() == (0.5, 2000)
