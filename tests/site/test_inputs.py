"""Sites as operators keep them, and what `import` must make of each."""

import re
import shutil
from pathlib import Path

import pytest

from mountproof.releases import Releases
from mountproof.scenario.load import find_scenarios
from mountproof.site.folder import read_site
from mountproof.site.validation import validate
from tests.saved_runs import mountproof

pytestmark = pytest.mark.downloads

SECRETS = re.compile(r"fake-\w+-Pw|fakeUnquoted|ZmFrZS1nb3NzaXA")
NOMADS_KEYS = r"(?m)^\s*(server|client|acl|meta|enabled|datacenter|encrypt|max_kill_timeout)\b"


@pytest.fixture(autouse=True, params=["as written", "saved otherwise"])
def inputs(request, tmp_path, monkeypatch):
    """The second form has a BOM and CRLF, and the keys of its agents' files are in upper case."""
    shutil.copytree(Path(__file__).parent / "inputs", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*.*") if request.param == "saved otherwise" else ():
        text = path.read_text()
        if not re.search(r'(?m)^(job|type|name)\b|"Job"', text):
            text = re.sub(NOMADS_KEYS, lambda match: match[0].upper(), text)
        path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def imported(capsys):
    def run(paths, status=0):
        """Return what was printed, and then the text of each file that was written."""
        assert mountproof("import", *paths.split(), "--out", "site", "--source", "conda-forge") == status
        return "".join([*capsys.readouterr(), *(path.read_text() for path in sorted(Path("site").rglob("*.*")))])

    return run


@pytest.mark.parametrize(
    ("paths", "status", "present", "absent"),
    [
        ("url-in-meta.hcl", 0, 'max_kill_timeout = "20s"', "deploy"),
        ("capital-encrypt.hcl", 0, "capital-encrypt.hcl:5: `server.encrypt` is set aside", "ncrypt ="),
        ("flag-without-equals.volume.hcl", 0, "flags: [noatime, redacted]", "--password"),
        ("unquoted-password.volume.hcl web.nomad.hcl", 2, "unquoted-password.volume.hcl:8: ", "Traceback"),
        ("other-import-json", 0, "2 jobs,", "earlier import"),
        ("null-group.json web.nomad.hcl", 2, "null-group.json:1: `TaskGroups` has an entry that is null", "0 jobs"),
        ("null-task.json web.nomad.hcl", 2, "null-task.json:4: `Tasks` has an entry that is null", "0 jobs"),
        ("null-volume.json web.nomad.hcl", 2, "null-volume.json:3: `Volumes` has an entry that is null", "0 jobs"),
        ("block-device", 0, "attachment: block-device", "file-system"),
        ("agent-with-backup", 0, 'datacenter = "current"', "retired"),
        ("agent-with-backup agent-with-backup/backup", 0, 'datacenter = "retired"', "Passed over"),
        ("acl-turned-off", 0, "acl: true", "instead"),
        ("sysbatch-reschedule.nomad.hcl", 0, "reschedule {", "Passed over"),
        ("terraform", 0, "main.tf: Terraform declares jobs or volumes here; read them from the cluster", "is no job"),
        ("wrong-access", 0, "which its specification does not allow; it is changed", "also allows"),
        ("cut-error", 2, "volume.hcl:4: ", "Passed over"),
        ("cut-error", 2, "'Namespace' expected type 'string'", "volume.hcl:1: "),
        ("namespace-spec", 0, "team.nomad.hcl: it is no job", "can't parse"),
        ("dynamic-host", 0, "ledger: {host: mkdir,", "is no job"),
    ],
)
def test_what_import_says_and_writes(imported, paths, status, present, absent):
    said = imported(paths, status)
    assert present in said
    assert absent not in said
    assert not SECRETS.search(said)


def test_linked_folders_are_followed_and_a_loop_ends(imported):
    for folder, name in (("jobs", "web"), ("elsewhere", "ledger")):
        Path("linked", folder).mkdir(parents=True)
        shutil.copy(f"{name}.nomad.hcl", f"linked/{folder}")
    Path("linked/jobs/finance").symlink_to("../elsewhere")
    Path("linked/elsewhere/back").symlink_to("../jobs")
    assert "2 jobs," in imported("linked/jobs")


def test_an_earlier_import_among_the_files_is_named_and_passed_over(imported):
    imported("web.nomad.hcl")
    assert "site: an earlier import wrote it" in imported("site ledger.nomad.hcl")
    assert [each.scenario.name for each in find_scenarios(["site"])] == ["site-ledger"]


def validated(candidate, origin):
    releases = Releases(source="conda-forge")
    return validate(Path("site"), read_site(Path("site"))[0], releases.resolve(candidate), [releases.resolve(origin)])


@pytest.mark.parametrize(
    ("paths", "objections"),
    [
        ("vault-token", {"notes.nomad.hcl:15": "workload identity", "server.hcl:8": "workload identity"}),
        ("old-disconnect", {"notes.nomad.hcl:3": "stop_on_client_after", "notes.nomad.hcl:4": "replace = false"}),
        ("sysbatch-reschedule.nomad.hcl", {"sysbatch-reschedule.nomad.hcl:5": "should not have a reschedule policy"}),
        ("web.nomad.hcl acl-turned-off", {}),
    ],
)
def test_what_the_candidate_refuses_or_has_removed_is_found_with_its_line(imported, paths, objections):
    imported(paths)
    found = validated("1.11.3", "1.9.7")
    assert [Path(each.place).name for each in found.objections] == list(objections)
    assert all(objections[Path(each.place).name] in each.text for each in found.objections)
    assert found.not_validated == ()
    assert validated("1.9.7", "1.7.7").objections == ()


def test_a_file_that_has_gone_is_named_as_not_validated(imported):
    imported("old-disconnect")
    shutil.rmtree("old-disconnect")
    found = validated("1.11.3", "1.9.7")
    assert len(found.objections) == 2
    assert found.not_validated == ("old-disconnect/notes.nomad.hcl: can't be read: No such file or directory",)


def test_settings_that_are_linked_into_the_folders_of_two_roles_go_to_both(imported):
    Path("common.hcl").write_text('datacenter = "east"')
    for role in ("server", "client"):
        Path("agents", role).mkdir(parents=True)
        Path("agents", role, "main.hcl").write_text(f"{role} {{ enabled = true }}")
        Path("agents", role, "common.hcl").symlink_to("../../common.hcl")
    assert imported("agents").count('datacenter = "east"') == 2
