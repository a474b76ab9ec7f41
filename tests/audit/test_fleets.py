"""Audits of real clusters, from the command line."""

import shlex

import pytest

from mountproof.nomad import layout
from tests.audit.fleets import READ_ONLY, fleet_of, found
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

SOON = ("--grace", "3s")
EVERY = ("--ssh", "{name}", *SOON)
PLUGIN = layout.plugin_folder("monolith")

OLD = """
cluster: {clients: 2, acl: true}
volumes:
  data: {secrets: {password: s3cret-of-data}, context: {key: s3cret-context}, mount_options: {flags: [pw=s3cret-flag]}}
  team/data: {}
  team/private: {}
  shared: {access: multi-node-multi-writer}
jobs:
  web: {volumes: [data], node: client-1, mount_options: {flags: [pw=s3cret-of-the-job]}}
  team/db: {volumes: [data], node: client-1}
  team/ledger: {volumes: [private], node: client-2}
  a: {volumes: [shared], node: client-2}
  b: {volumes: [shared], node: client-2}
steps: [{run: web}, {run: team/ledger}, {run: a}, {run: b}, {run: team/db}]
"""


@pytest.fixture(scope="class")
def old(tmp_path_factory):
    with fleet_of(tmp_path_factory.mktemp("old"), OLD, "--nomad", "1.7.7") as fleet:
        fleet.reader = fleet.with_sshd("client-1", "client-2") | {"NOMAD_TOKEN": fleet.token(READ_ONLY % "*")}
        yield fleet


class TestACollision:
    def test_it_is_found_over_ssh_with_a_read_only_token_and_nothing_changes(self, old):
        listing = f"cat /proc/self/mountinfo; find / {layout.DATA} -xdev -type f ! -name '*.db' ! -name '*.log' ! -path '*/logs/*' ! -path '/usr/*' -printf '%p %s %T@\\n' | sort"  # noqa: E501
        before = [old.shell(node, listing) for node in ("client-1", "client-2")]
        said, audit = old.audit(*EVERY, status=1, env=old.reader)
        assert found(audit) == [("isolation/wrong-volume", "team/data", "client-1", "18741")]
        assert "team/db asked for team/data and got default/data" in said
        (finding,) = audit["findings"]
        assert finding["jobs"] == ["team/db"]
        stopped = {each["command"].split()[-1] for each in finding["mends"] if each["command"]}
        assert stopped == {each["ID"] for job in ("web", "db") for each in old.running(job)}
        assert (audit["read"], audit["unread"]) == (["client-1", "client-2"], [])
        assert {"protocol/one-volume-a-path", "data/foreign"} <= set(audit["not_judged"])

        assert {method for method, _, _ in old.requests} == {"GET"}
        assert [old.shell(node, listing) for node in ("client-1", "client-2")] == before
        assert all(layout.ALLOCS in each for each in before)
        assert any(b"s3cret" in answer for _, _, answer in old.requests)
        saved = {path.name: path.read_text() for path in (old.folder / "audit").iterdir()}
        assert [name for name, text in saved.items() if "s3cret" in text or old.reader["NOMAD_TOKEN"] in text] == []
        assert "✗ wrong volume" in saved["report.html"]

    def test_here_takes_a_name_or_an_id_and_refuses_another_client(self, old):
        here = old.as_if_on("client-2")
        _, audit = old.audit("--here", old.running("a")[0]["NodeID"][:8], *SOON, status=0, env=here)
        assert audit["read"] == ["client-2"]
        assert {"mounts/staging-missing", "alloc-dir/secrets-on-disk"} <= set(audit["judged"])
        said, _ = old.audit("--here", "client-1", status=2, env=here)
        assert "this machine has the allocations of client-2" in said
        assert "did you mean `client-2`" in old.audit("--here", "clent-2", status=2, env=here)[0]

    def test_a_namespace_that_the_token_does_not_see_is_a_gap(self, old):
        env = old.reader | {"NOMAD_TOKEN": old.token(READ_ONLY % "default")}
        said, audit = old.audit(*EVERY, status=3, env=env, out="part")
        assert [each["what"] for each in audit["unread"]] == ["1 mount on client-1", "2 mounts on client-2"]
        saved = "".join(path.read_text() for path in (old.folder / "part").iterdir())
        assert [word for word in ("team", "ledger", "/private") if word in said + saved] == []
        assert "shows no client" in old.audit(status=3, env={"NOMAD_TOKEN": ""})[0]
        assert "set NOMAD_TOKEN" in old.audit(status=2, env={"NOMAD_TOKEN": env["NOMAD_TOKEN"][::-1]})[0]

    def test_an_upgrade_needs_a_drain_only_where_a_volume_is_shared(self, old):
        said, audit = old.audit("--to", "1.9.7", status=0, env=old.reader)
        assert (audit["upgrade"]["drain"], audit["upgrade"]["in_place"]) == (["client-2"], ["client-1"])
        risks = {(each["bug"], each["job"]) for each in audit["upgrade"]["risks"]}
        assert risks == {("25813", "default/a"), ("25813", "default/b")}
        assert "Drain first: client-2" in said

    def test_a_client_that_can_not_be_read_is_listed(self, old):
        _, audit = old.audit("--ssh", "client-2", "--ssh", "stranger@client-1", *SOON, status=3, env=old.reader)
        assert (audit["read"], [each["what"] for each in audit["unread"]]) == (["client-2"], ["stranger@client-1"])


NEW = """
cluster: {clients: 2}
volumes:
  data: {}
  bare: {}
  stuck: {}
  single: {}
  files: {host: mkdir, nodes: [client-1]}
jobs:
  web: {volumes: [data, files], sticky: true, node: client-1}
  cache: {volumes: [bare], node: client-1}
  gone: {volumes: [stuck], node: client-1}
  db: {volumes: [single], node: client-2}
steps:
  - run: web
  - run: cache
  - run: gone
  - run: db
  - fault: {rpc: ControllerUnpublishVolume, volume: stuck, error: INTERNAL}
"""


def test_what_stays_wrong_is_found_and_its_commands_mend_it(tmp_path):
    with fleet_of(tmp_path, NEW, "--nomad", "1.11.3") as fleet:
        env = fleet.with_sshd("client-1", "client-2")
        _, healthy = fleet.audit(*EVERY, status=0, env=env, out="before")
        assert {"claims/sticky-lost", "host-volumes/ghost"} <= set(healthy["judged"])
        fleet.user("upgrade", "client-2", "1.11.3")
        _, restarted = fleet.audit(*EVERY, "--since", "before", status=0, env=env)
        assert "continuity/mount-changed" in restarted["judged"]

        def nomad(command, **keys):
            return fleet.user("nomad", "--", *shlex.split(command), **keys)

        nomad("job stop -detach gone")
        fleet.shell(
            "client-1",
            f"cd {PLUGIN}; umount staging/default/bare/*\n"
            "left=per-alloc/00000000-0000-0000-0000-000000000000/data/rw-file-system-single-node-writer\n"
            "mkdir -p $left; mount --bind staging/default/data/* $left",
        )
        said, audit = fleet.audit(*EVERY, "--since", "before", status=1, env=env)
        assert found(audit) == [
            ("claims/leaked", "default/stuck", "client-1", None),
            ("continuity/mount-changed", "default/cache", "client-1", None),
            ("mounts/leaked", "default/data", "client-1", None),
            ("mounts/staging-missing", "default/bare", "client-1", None),
        ]
        assert "Harmed: cache" in said
        assert found(fleet.audit(*SOON, status=1)[1]) == found(audit)[:1]  # The servers alone show a stuck claim.

        fleet.shell("client-1", f"rm {layout.FAULTS}")
        for finding in audit["findings"]:
            command = finding["mends"][0]["command"]
            nomad(command.removeprefix("nomad ")) if command.startswith("nomad") else fleet.shell("client-1", command)
        fleet.audit("--ssh", "{name}", "--since", "before", status=0, env=env)


LOST = """
cluster: {clients: 2}
volumes: {data: {access: single-node-writer, mount_options: {flags: [noatime]}}}
jobs: {db: {volumes: [data]}}
steps: [{drain: client-1, keep_plugin: true}, {run: db}, {undrain: client-1}, {kill: client-2}]
"""


def test_a_single_writer_that_outlives_its_agent_is_found_on_two_clients(tmp_path):
    with fleet_of(tmp_path, LOST, "--nomad", "1.11.3") as fleet:
        env, volume = fleet.with_sshd("client-1", "client-2"), fleet.get("/v1/volume/csi/data")
        until(lambda: not fleet.running("db"), "the job", 120)
        kept = {key: volume[key] for key in ("ID", "Name", "ExternalID", "PluginID", "RequestedCapabilities")}
        # Any write makes the leader release the lost allocation's claim.
        assert (
            fleet.api(
                "/v1/volume/csi/data", {"Volumes": [kept | {"MountOptions": {"MountFlags": ["noatime"]}}]}, "PUT"
            ).status
            == 200
        )
        until(lambda: fleet.running("db"), "the job", 120)
        said, audit = fleet.audit(*EVERY, status=1, env=env)
        assert [each[:2] for each in found(audit)] == [("claims/two-nodes", "default/data")]
        assert "is mounted on client-1 and client-2" in said
        assert "Bring back the agent of client-2" in said


IN_DOCKER = """
cluster: {driver: docker}
volumes: {data: {}, files: {host: static}}
jobs: {web: {volumes: [data, files], disk: sticky}}
steps: [{run: web}]
"""


@pytest.mark.slow
def test_the_tasks_of_the_docker_driver_are_seen(tmp_path):
    with fleet_of(tmp_path, IN_DOCKER, "--nomad", "1.11.3") as fleet:
        here = fleet.as_if_on("client-1")
        _, audit = fleet.audit("--here", "client-1", *SOON, status=0, env=here)
        assert audit["not_covered"] == []
        assert {"mounts/staging-missing", "alloc-dir/secrets-on-disk"} <= set(audit["judged"])
        fleet.shell("client-1", f"rm -r {layout.HOST_FOLDERS}/files")
        _, audit = fleet.audit("--here", "client-1", *SOON, status=1, env=here)
        assert found(audit) == [("mounts/missing", "default/files", "client-1", None)]
