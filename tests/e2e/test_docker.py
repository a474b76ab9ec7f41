"""The command line on the docker backend, as a user who has the socket and nothing else."""

import json
import os
import subprocess
import sys

import pytest

from tests.hosts.docker.engines import GROUP, any_engine

pytestmark = [pytest.mark.cluster, pytest.mark.downloads]

NOBODY = 65534
ORDERS = ("client-first", "server-first")


@pytest.fixture(scope="module")
def engine():
    with any_engine(os.environ.get("TEST_DOCKER", "usual")) as engine:
        yield engine


@pytest.fixture(scope="module")
def run(engine, tmp_path_factory):
    """Fetches with no engine. Each run then gives its verdicts, and must have left nothing."""
    home = tmp_path_factory.mktemp("home")
    argv = [sys.executable, "-m", "mountproof"]
    if engine.host:
        os.chown(home, NOBODY, NOBODY)
        # The one capability lets it read a Python and a checkout that are in root's home, and find the socket.
        rights = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        argv = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", f"--groups={GROUP}", *rights, *argv]

    def mountproof(*arguments, address):
        env = {**os.environ, "MOUNTPROOF_CACHE": str(home / "cache"), "DOCKER_HOST": address}
        result = subprocess.run([*argv, *arguments], env=env, cwd=home, capture_output=True, text=True, timeout=900)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    def run(*arguments):
        flags = ["--from", "1.7.7", "--to", "1.9.7", "--backend", "docker", "--jobs", "2"]
        output = mountproof("run", *arguments, *flags, address=engine.address)
        assert "conda-forge" not in output
        if engine.host:  # Others may be using an engine that is not our own.
            assert engine.resources() == []
        cases = json.loads((home / "mountproof-results/latest/results.json").read_text())["cases"]
        return {(case["scenario"], case["order"] or case["versions"][0]): case["verdict"] for case in cases}

    mountproof("fetch", "1.7.7", "1.9.7", "--backend", "docker", address=f"unix://{home}/absent")
    return run


@pytest.fixture(scope="module")
def verdicts(run):
    return run("staging-collision", "live-upgrade", "docker-driver")


def verdicts_of(scenario, verdicts):
    return {variant: verdict for (name, variant), verdict in verdicts.items() if name == scenario}


def test_the_collision_is_found_only_where_it_is(verdicts):
    assert verdicts_of("staging-collision", verdicts) == {"1.7.7": "known-bug", "1.9.7": "pass"}


def test_an_upgrade_passes_in_both_orders(verdicts):
    assert verdicts_of("live-upgrade", verdicts) == dict.fromkeys(ORDERS, "pass")


def test_the_docker_driver_is_unsupported_without_an_engine(verdicts):
    assert verdicts_of("docker-driver", verdicts) == dict.fromkeys(ORDERS, "unsupported")


@pytest.mark.slow
def test_a_claim_is_handed_over_during_an_upgrade_in_both_orders(run):
    assert run("claim-handover") == {("claim-handover", order): "pass" for order in ORDERS}
