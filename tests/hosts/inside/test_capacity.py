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


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize(
    ("idle", "quota", "memory", "running", "has_room"),
    [(50, 2, 9, 12, True), (10, 2, 9, 12, False), (50, 1, 9, 5, False), (50, 2, 1, 12, False), (50, 2, 9, 28, False)],
)
def test_one_more_cluster_is_let_in_only_if_cores_and_memory_were_free(
    monkeypatch, idle, quota, memory, running, has_room
):
    ticks = iter([(1000, 5000), (1000 + idle, 5100)])
    monkeypatch.setattr(capacity.os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(capacity.Headroom, "_idle_and_all", lambda _: next(ticks))
    monkeypatch.setattr(capacity, "_cores_and_memory", lambda: (quota, memory * GB))
    assert capacity.Headroom()(running) == has_room
