"""A results folder that gets its reports when it is closed."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from mountproof.errors import writing
from mountproof.qualify.model import read_qualification
from mountproof.report.junit import write_junit
from mountproof.report.markdown import write_summary
from mountproof.results.folder import ResultsFolder, Resume, open_folder


def results_folder(
    out: Path | None, fail_on: Collection[str] = (), *, sources: Iterable[Path] = (), resume: Resume = None
) -> AbstractContextManager[ResultsFolder]:
    """Open a folder as `open_folder` does. The reports show its results, and any qualification that it holds."""

    def write_reports(folder: ResultsFolder) -> None:
        from mountproof.report.html import write_html
        from mountproof.report.runbook import write_runbook

        results, qualification = folder.results, read_qualification(folder.path)
        with writing(folder.path):
            write_junit(folder.path, results, fail_on, qualification)
            write_summary(folder.path, results, fail_on, qualification)
            if qualification:
                write_runbook(folder.path, results, qualification)
            write_html(folder.path, results, qualification)

    return open_folder(out, write_reports, sources=sources, resume=resume)
