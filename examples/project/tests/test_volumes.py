import pytest

from mountproof import Cluster


@pytest.mark.mountproof(upgrade=True, volumes={"data": {}}, jobs={"web": {"volumes": ["data"]}})
def test_an_upgrade_keeps_the_writer(cluster: Cluster) -> None:
    def writers() -> set[str]:
        return set(cluster.api("GET /v1/volume/csi/data")["WriteAllocs"])

    cluster.run("web")
    before, mounts = writers(), cluster.mounts("client-1")
    assert len(before) == 1

    def halfway() -> None:
        assert writers() == before

    cluster.upgrade(mixed=halfway)

    assert writers() == before
    assert cluster.mounts("client-1") == mounts
