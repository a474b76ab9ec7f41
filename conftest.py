"""Markers and fixtures for the whole repo."""

import os
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

MARKERS = {
    "root": "needs Linux and root",
    "cluster": "starts real Nomad",
    "downloads": "needs conda-forge, unless the cache is full",
    "slow": "starts so many clusters that `make test` leaves it to `make test-all`",
}


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files that start clusters go first, so that the short tests fill the cores while the last clusters finish."""
    with_clusters = {item.path for item in items if item.get_closest_marker("cluster")}
    items.sort(key=lambda item: item.path not in with_clusters)


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and (sys.platform != "linux" or os.geteuid() != 0):
        if os.environ.get("CI"):
            pytest.fail("this test needs Linux and root, and in CI it may not be skipped", pytrace=False)
        pytest.skip(MARKERS["root"])
