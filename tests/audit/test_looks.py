"""Audits of made-up answers and mount tables, for what real drivers do and the fake plugin does not."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from mountproof.audit import folder
from mountproof.audit.answer import answer
from mountproof.audit.looks import Auditor
from mountproof.audit.machines import Tables, TaskTable, parse_tables, read_here
from mountproof.audit.servers import Servers
from mountproof.audit.targets import Target, check_login, find_targets
from mountproof.errors import BadInput, HarnessError
from mountproof.report.audit import audit_lines
from mountproof.results.audit import Audit

USAGE = "rw-file-system-single-node-writer"
TOP = "/opt/nomad"
CSI = f"{TOP}/client/csi/node/nfs"


def uuid(number):
    return f"{number:08}-0000-0000-0000-000000000000"


class Cluster:
    """One client, and the answers of its servers. `between` is called before each look but the first."""

    address, has_token = "http://nomad.example", False

    def __init__(self, version="1.9.7"):
        self.version, self.allocs, self.jobs, self.volumes = version, [], {}, {}
        self.mounts, self.tasks, self.looks, self.between = {1: "1 8:1 / /"}, [], 0, lambda: None
        self.provider = "other"

    def mount(self, path, source, origin="none", parent=1, kind="ext4"):
        number = max(self.mounts) + 1
        self.mounts[number] = f"{parent} {source} {path} rw - {kind} {origin}"
        return number

    def run(self, job, volume, source="8:16 /", staged_at=None, origin="none"):
        namespace, _, name = job.rpartition("/")
        namespace, key = namespace or "default", uuid(len(self.allocs) + 1)
        self.allocs.append(
            {
                "ID": key,
                "Namespace": namespace,
                "JobID": name,
                "JobVersion": 0,
                "Name": f"{name}.g[0]",
                "TaskGroup": "g",
            }
            | {"NodeID": uuid(0), "DesiredStatus": "run", "ClientStatus": "running", "CreateIndex": len(self.allocs)}
        )
        request = {"Type": "csi", "Source": volume, "AccessMode": "single-node-writer"}
        group = {"Name": "g", "Count": 1, "Volumes": {"v": request}, "Tasks": [{"Name": "t"}]}
        self.jobs[key] = {"Namespace": namespace, "ID": name, "Type": "service", "TaskGroups": [group]}
        self.volumes.setdefault((namespace, volume), {})[key] = None
        if staged_at:
            self.mount(f"{CSI}/staging/{staged_at}", source, origin)
        self.mount(f"{CSI}/per-alloc/{key}/{volume}/{USAGE}", source, origin)
        self.mount(f"{TOP}/alloc/{key}/t/secrets", f"0:{90 + len(self.allocs)} /", kind="tmpfs")
        own = {"local": f"8:1 {TOP}/alloc/{key}/t/local", "alloc": f"8:1 {TOP}/alloc/{key}/alloc"}
        lines = [
            "5 4 0:7 / / rw - overlay none rw",
            *(f"6 5 {each} /{at} rw - ext4 none rw" for at, each in own.items()),
        ]
        self.tasks.append(
            TaskTable(
                1, len(self.allocs), "\n".join([*lines, f"7 5 0:{90 + len(self.allocs)} / /secrets rw - tmpfs none rw"])
            )
        )
        return self.allocs[-1]

    def unmount(self, part):
        self.mounts = {key: each for key, each in self.mounts.items() if part not in each}

    def tables(self):
        if self.looks:
            self.between()
        self.looks += 1
        lines = (f"{key} {each}{'' if ' - ' in each else ' rw - ext4 none'} rw" for key, each in self.mounts.items())
        return Tables("box", "\n".join(lines), list(self.tasks))

    def _volume(self, namespace, name):
        claims = dict(self.volumes[namespace, name])
        return {
            "Namespace": namespace,
            "ID": name,
            "ExternalID": "same",
            "PluginID": "nfs",
            "Provider": self.provider,
        } | {
            "WriteAllocs": claims,
            "ModifyIndex": hash(tuple(claims)),
        }

    def get(self, path, namespace=""):
        kind, _, name = path.removeprefix("/v1/").rpartition("/")
        healthy = {"Healthy": True, "NodeInfo": {"RequiresNodeStageVolume": True}}
        member = {"Status": "alive", "Tags": {"build": self.version, "region": "global"}}
        return {
            "acl/token": lambda: {"Type": "management"},
            "agent": lambda: {"ServerRegion": "global", "Members": [member]},
            "plugin/csi": lambda: {"Nodes": {uuid(0): healthy}},
            "volume/csi": lambda: self._volume(namespace, name),
            "allocation": lambda: {"Job": self.jobs[name]},
        }[kind]()

    def pages(self, path, namespace="", **_):
        node = {"ID": uuid(0), "Name": "box", "Status": "ready", "CreateIndex": 1, "Drain": False}
        return {
            "/v1/nodes": [node | {"Address": "192.0.2.1", "Version": self.version}],
            "/v1/plugins": [{"ID": "nfs"}],
            "/v1/namespaces": [{"Name": "default"}, {"Name": "team"}],
            "/v1/volumes": [self._volume(*each) for each in self.volumes if each[0] == namespace],
            "/v1/allocations": [dict(each) for each in self.allocs if each["Namespace"] == namespace],
        }[path]

    def audit(self, out=None, since=None, to=None, read=None):
        self.looks, servers = 0, Servers(self, None, lambda *_: None)
        auditor = Auditor(servers, [Target("box", read or self.tables, "box")], 0.03, lambda *_: None)
        earlier = since and folder.read_earlier(since)
        auditor.run(earlier)
        self.result = answer(auditor, servers, earlier, to)
        if out:
            folder.write_folder(out, auditor, self.result)
        return sorted(f"{each.full_rule} {each.subject} {each.bug or ''}".strip() for each in self.result.findings)


def test_a_healthy_client_is_looked_at_once():
    c = Cluster()
    c.run("web", "data", staged_at=f"default/data/{USAGE}")
    assert (c.audit(), c.looks, c.result.exit_status) == ([], 1, 0)


def test_exports_of_one_nfs_server_are_told_apart():
    c = Cluster()
    c.run("web", "data", "0:52 /", f"default/data/{USAGE}", "nas:/data")
    c.mount(f"{CSI}/staging/default/old/{USAGE}", "0:52 /", "nas:/old")
    assert c.audit() == ["mounts/leaked default/old"]
    assert c.result.findings[0].mends[0].command == f"umount {CSI}/staging/default/old/{USAGE}"


def test_what_drivers_and_propagation_add_to_the_table_is_no_finding():
    c = Cluster()
    key = c.run("web", "data", staged_at=f"default/data/{USAGE}/0001-rbd-image")["ID"]
    published = f"{CSI}/per-alloc/{key}/data/{USAGE}"
    c.mount(f"{published}/inner", "0:60 /")
    c.mount(published, "8:16 /", parent=99)
    c.mount(f"/mnt/copy{published}", "8:16 /")
    c.mount(f"/mnt/copy{CSI}/staging/default/other/{USAGE}", "8:17 /")
    assert c.audit() == []


def test_a_mount_over_another_is_found():
    c = Cluster("1.7.7")
    c.run("web", "data", staged_at=f"data/{USAGE}")
    c.run("team/db", "data", "8:32 /")
    c.mount(f"{CSI}/staging/data/{USAGE}", "8:32 /", parent=2)
    assert c.audit() == ["isolation/shared-path default/data 18741"]


def test_namesakes_of_a_driver_that_stages_nothing_do_not_collide():
    c = Cluster("1.7.7")
    c.run("web", "data", "0:52 /"), c.run("team/db", "data", "0:52 /")
    assert c.audit() == []
    assert "missing staging mounts of nfs, which may make none" in c.result.not_covered
    c.provider = "ebs.csi.aws.com"
    assert c.audit() == ["mounts/staging-missing default/data", "mounts/staging-missing team/data"]


def test_an_allocation_that_is_slow_to_stop_keeps_its_volume():
    c = Cluster()
    alloc = c.run("web", "data", staged_at=f"default/data/{USAGE}")
    alloc["DesiredStatus"], c.tasks = "stop", []
    assert c.audit() == []
    alloc["ClientStatus"] = "complete"
    assert c.audit() == ["claims/leaked default/data", *["mounts/leaked default/data"] * 2]


def test_what_goes_in_time_or_comes_late_is_no_finding():
    c = Cluster()
    c.run("web", "data")
    c.mount(f"{CSI}/staging/default/early/{USAGE}", "8:17 /")
    c.between = lambda: c.looks == 2 and (c.unmount("early"), c.mount(f"{CSI}/staging/default/late/{USAGE}", "8:18 /"))
    assert [each for each in c.audit() if "leaked" in each] == []


def test_a_volume_that_others_come_and_go_with_is_not_taken_for_leaked():
    c = Cluster()
    c.run("steady", "other", "8:32 /", f"default/other/{USAGE}")
    c.mount(f"{CSI}/staging/default/data/{USAGE}", "8:16 /")

    def come_and_go():
        alloc = c.run("batch", "data")
        alloc["ClientStatus"], c.volumes["default", "data"] = "complete", {}
        c.unmount(alloc["ID"]), c.tasks.pop()

    assert c.audit() == ["mounts/leaked default/data"]
    c.between = come_and_go
    assert c.audit() == []


def test_a_task_that_the_servers_do_not_know_is_found_and_its_volume_is_not_called_leaked():
    c = Cluster()
    c.run("steady", "other", "8:32 /"), c.run("web", "data")
    c.allocs.pop(), c.volumes["default", "data"].clear()
    assert c.audit() == ["claims/forgotten-task default/data"]


def test_a_task_without_its_claim_or_its_own_mounts_is_found():
    c = Cluster()
    c.run("web", "data")
    c.volumes["default", "data"].clear()
    c.tasks[0] = c.tasks[0]._replace(table="\n".join(c.tasks[0].table.split("\n")[:2]))
    assert c.audit() == [
        "alloc-dir/not-mounted default/web",
        "alloc-dir/secrets-on-disk default/web",
        "claims/missing default/data",
    ]


def test_since_holds_only_what_kept_running_to_its_mounts(tmp_path):
    c = Cluster()
    keys = [
        c.run(name, name, f"8:{number} /")["ID"] for number, name in enumerate(("kept", "restarted", "collected"), 2)
    ]
    assert c.audit(out=tmp_path) == []
    for key, name in zip(keys[:2], ("kept", "restarted"), strict=True):
        c.unmount(f"per-alloc/{key}"), c.mount(f"{CSI}/per-alloc/{key}/{name}/{USAGE}", "8:9 /")
    c.tasks[1:] = [c.tasks[1]._replace(pid=77)]
    c.allocs.pop(), c.volumes["default", "collected"].clear(), c.unmount(f"per-alloc/{keys[2]}")
    assert c.audit() == []
    assert c.audit(since=tmp_path) == [
        "alloc-dir/left-behind default/collected",
        "continuity/mount-changed default/kept",
    ]


def test_a_machine_that_is_not_the_client_or_fails_later_is_not_judged():
    c = Cluster()
    c.run("web", "data")
    assert c.audit(read=lambda: Tables("laptop", "1 1 8:1 / / rw - ext4 none rw")) == []
    assert (c.result.exit_status, c.result.read) == (3, ())

    def fail():
        raise HarnessError("the connection was lost")

    c.unmount("per-alloc")
    c.between = fail
    assert (c.audit(), c.result.unread[0].reason) == ([], "the connection was lost")


def test_output_that_was_cut_off_is_refused_and_this_machine_can_be_read():
    assert parse_tables(b"host box\n1 1 8:1 / / rw - ext4 none rw\n") is None
    if Path("/proc/self/mountinfo").exists():
        assert " /proc " in read_here().own


@pytest.mark.parametrize(
    ("old", "new", "bugs"), [("1.9.7", "1.11.3", set()), ("1.5.6", "1.7.7", {"13028"}), ("1.5.6", "1.5.6", set())]
)
def test_the_risk_to_a_single_writer_depends_on_the_releases(old, new, bugs):
    c = Cluster(old)
    c.run("web", "data")
    c.audit(to=new)
    assert {each.bug for each in c.result.upgrade.risks} == bugs
    assert c.result.upgrade.drain == ("box",) * bool(bugs)


def test_the_answer_is_short_and_names_stay_text(tmp_path):
    c = Cluster()
    for number in range(40):
        c.run(f"<b>$(job{number})", f"data{number}")
    c.unmount("per-alloc")
    assert len(c.audit(out=tmp_path)) == 40
    assert len(list(audit_lines(c.result))) <= 40
    assert "<b>$(" not in (tmp_path / "report.html").read_text()
    saved = json.loads((tmp_path / "audit.json").read_text())
    assert saved["findings"][0].keys() >= {"check", "rule", "subject", "node", "bug", "message"}
    assert saved.keys() == {*Audit.model_fields, "exit_status"}
    manual = (Path(__file__).parents[2] / "docs/audit.md").read_text()
    assert [key for key in saved.keys() - {"format"} if f"`{key}`" not in manual] == []


def test_a_folder_with_other_files_or_the_earlier_audit_is_not_written_over(tmp_path):
    with pytest.raises(BadInput, match="would replace the audit"):
        folder.check_folder(tmp_path, tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(BadInput, match="not an audit's"):
        folder.check_folder(tmp_path, None)
    with pytest.raises(BadInput, match="this is no audit"):
        folder.read_earlier(tmp_path)


def test_a_clients_name_can_not_choose_the_login():
    with pytest.raises(BadInput, match="is no login"):
        check_login("-oProxyCommand=x")
    names = ("root@elsewhere", "a;b", "box:2222")
    node = SimpleNamespace(status="ready")
    clients = [SimpleNamespace(name=each, nomad_name=each, address="192.0.2.1", node=node) for each in names]
    targets = find_targets(None, ["{name}"], clients)
    assert len(targets) == len(names)
    for target in targets:
        with pytest.raises(HarnessError, match="is no host's name"):
            target.read()
