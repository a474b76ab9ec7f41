"""The folder of an audit, with its answer, its history and its page."""

import io
from pathlib import Path

from mountproof.audit.looks import Auditor, Earlier
from mountproof.errors import BadInput
from mountproof.history import file
from mountproof.history.differences import Differences
from mountproof.history.records import CaseBegan
from mountproof.history.state import State
from mountproof.report.html.audit import audit_page
from mountproof.results import audit
from mountproof.results.folder import PAGE, chown_to_sudo_user
from mountproof.results.stored import write_atomically, write_json

_FILES = (file.NAME, PAGE, audit.NAME)


def check_folder(out: Path, since: Path | None) -> None:
    """Refuse a folder before the cluster is read, and leave it as it is until there is a new answer."""
    if since and out.resolve() == since.resolve():
        raise BadInput(f"{out}: --out would replace the audit that --since compares with; name another folder")
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out}: this is not a folder")
    if out.is_dir() and not {each.name.strip(".").removesuffix(".partial") for each in out.iterdir()} <= {*_FILES}:
        raise BadInput(f"{out}: this folder has files in it that are not an audit's; name another")


def write_folder(out: Path, auditor: Auditor, result: audit.Audit) -> None:
    made = [each for each in (out, *out.parents) if not each.exists()]
    out.mkdir(parents=True, exist_ok=True)
    text, differences = io.StringIO(), Differences()
    for record in auditor.history:
        file.append(text, differences.shortened(record))
    write_atomically(out / file.NAME, text.getvalue())
    write_atomically(out / PAGE, audit_page(result, auditor.judge.state.now))
    write_json(out / audit.NAME, result)
    chown_to_sudo_user([*made, *(out / name for name in _FILES)])


def read_earlier(folder: Path) -> Earlier:
    if not (folder / audit.NAME).is_file():
        raise BadInput(
            f"{folder}: this is no audit, since it has no {audit.NAME}; make one with `audit --out {folder}`"
        )
    case, *records = file.read_history(folder / file.NAME)
    if not isinstance(case, CaseBegan) or case.audit_grace is None:
        raise BadInput(f"{folder / file.NAME}:1: this is the history of a case, and not of an audit")
    state = State(case)
    for record in records:
        state.take(record)
    return Earlier(state.time, state.now)
