"""Attaches each case's result and files to its test's report, which carries them to pytest's main process."""

import base64
import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mountproof.errors import BadInput
from mountproof.pytest_plugin.flags import Flags
from mountproof.report import terminal
from mountproof.report.folder import results_folder
from mountproof.report.text import printable
from mountproof.results.case import CaseResult
from mountproof.results.case_files import case_files
from mountproof.results.folder import ResultsFolder

Attachment = dict[str, Any]
"""A case's result and files. They are encoded as text, because xdist and pytest-reportlog serialize reports."""

ATTACHMENT = pytest.StashKey[Attachment]()
REPORT_ATTRIBUTE = "mountproof_attachment"


def make_attachment(result: CaseResult, root: Path | None) -> Attachment:
    files = case_files(root, result.dir) if root else {}
    return {
        "result": result.model_dump_json(),
        "files": {name: base64.b64encode(zlib.compress(content, 1)).decode() for name, content in files.items()},
    }


class ResultsCollector:
    """Writes the attachments into the results folder, in pytest's main process.

    Without `--out`, the folder is made only when the first case has a result.
    """

    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self._owned = contextlib.ExitStack()
        self._folder: ResultsFolder | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if self._flags.out and not session.config.getoption("collectonly"):
            with _usage_errors():
                self._open()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if attachment := vars(report).pop(REPORT_ATTRIBUTE, None):
            files = {name: zlib.decompress(base64.b64decode(text)) for name, text in attachment["files"].items()}
            with _usage_errors():
                self._open().put(CaseResult.model_validate_json(attachment["result"]), files)

    def pytest_sessionfinish(self) -> None:
        if self._folder:
            self._folder.cases = dict(sorted(self._folder.cases.items()))
            self._folder.save()
        self._owned.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._folder:
            tally = terminal.summary(self._folder.results.cases)
            terminalreporter.write_line(printable(f"mountproof: {tally}; results in {self._folder.shown}"))

    def _open(self) -> ResultsFolder:
        if self._folder is None:
            self._folder = self._owned.enter_context(results_folder(self._flags.out, self._flags.fail_on))
        return self._folder


@contextlib.contextmanager
def _usage_errors() -> Iterator[None]:
    try:
        yield
    except (BadInput, OSError) as error:
        pytest.exit(printable(f"mountproof: {error}"), returncode=pytest.ExitCode.USAGE_ERROR)
