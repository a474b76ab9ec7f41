import pytest

from mountproof.hosts.inside.cgroups import Hierarchy, v2_parent

ALL = "cpuset cpu io memory hugetlb pids"


def own_cgroup(top, *enabled):
    folders = [top, top / "user.slice", top / "user.slice/session.scope"]
    for folder, controllers in zip(folders, enabled, strict=True):
        folder.mkdir(exist_ok=True)
        (folder / "cgroup.subtree_control").write_text(controllers)
    return Hierarchy("", str(top), str(folders[-1]))


@pytest.mark.parametrize(("middle", "chosen"), [(ALL, "user.slice"), ("memory pids", "")])
def test_v2_hosts_go_under_the_nearest_cgroup_with_every_controller(tmp_path, middle, chosen):
    assert v2_parent(own_cgroup(tmp_path, ALL, middle, "")) == tmp_path / chosen
    assert (tmp_path / "cgroup.subtree_control").read_text() == ALL


def test_only_the_missing_controllers_are_turned_on_and_only_at_the_top(tmp_path):
    assert v2_parent(own_cgroup(tmp_path, "cpu memory pids", "memory", "")) == tmp_path
    assert (tmp_path / "cgroup.subtree_control").read_text() == "+cpuset +io"
    assert (tmp_path / "user.slice/cgroup.subtree_control").read_text() == "memory"
