"""No false alarm on a healthy cluster whose jobs start and stop all the while."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.audit.fleets import READ_ONLY, fleet_of
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads, pytest.mark.slow]

AUDITS = 200
BUSY = """
cluster: {clients: 2, acl: true}
volumes: {one: {}, two: {}, team/one: {}, steady: {}, files: {host: mkdir}}
jobs:
  a: {volumes: [one], node: client-1}
  b: {volumes: [two, files], node: client-2, shutdown_delay: 2s}
  team/c: {volumes: [one], node: client-1}
  d: {volumes: [steady]}
steps: [{run: a}, {run: b}, {run: team/c}, {run: d}]
"""


def start_and_stop(fleet, namespace, name, volume, is_over):
    """Each allocation is gone before the next comes, since Nomad has real bugs where they overlap."""
    job = fleet.get(f"/v1/job/{name}?namespace={namespace}")
    for rounds in itertools.count():
        if is_over.is_set():
            return rounds
        assert fleet.api(f"/v1/job/{name}?namespace={namespace}", method="DELETE").status == 200
        until(lambda: not fleet.get(f"/v1/volume/csi/{volume}?namespace={namespace}")["WriteAllocs"], "the job", 120)
        until(lambda: not fleet.running(name), "the job", 120)
        assert fleet.api(f"/v1/job/{name}?namespace={namespace}", {"Job": job}).status == 200
        until(lambda: fleet.running(name), "the job", 120)
    return None


def test_no_audit_of_a_busy_and_healthy_cluster_has_a_finding(tmp_path):
    with fleet_of(tmp_path, BUSY, "--nomad", "1.11.3") as fleet, ThreadPoolExecutor(3) as pool:
        env, is_over = fleet.with_sshd("client-1", "client-2"), threading.Event()
        tokens = [fleet.env["NOMAD_TOKEN"], fleet.token(READ_ONLY % "*")]
        jobs = [("default", "a", "one"), ("default", "b", "two"), ("team", "c", "one")]
        busy = [pool.submit(start_and_stop, fleet, *each, is_over) for each in jobs]
        looks = []
        try:
            for number in range(AUDITS):
                since = ["--since", f"audit-{number - 1}"] if number % 4 > 1 else []
                own = env | {"NOMAD_TOKEN": tokens[number % 2]}
                fleet.audit("--ssh", "{name}", *since, status=0, env=own, out=f"audit-{number}")
                looks.append((tmp_path / f"audit-{number}/history.jsonl").read_text().count('"kind":"look"'))
                fleet.requests.clear()
        finally:
            is_over.set()
        rounds = [each.result() for each in busy]
        print(f"{sum(each > 1 for each in looks)} audits looked again, while the jobs restarted {rounds} times")
        assert min(rounds) > 10
        assert max(looks) > 1, "no audit met a job on its way, so this proves nothing"
