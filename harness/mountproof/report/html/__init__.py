"""Writes `report.html`, which is one page that has no script and fetches nothing."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mountproof.errors import BadInput
from mountproof.plural import counted
from mountproof.report import terminal
from mountproof.report.diff import runs as diff
from mountproof.report.html.case_details import CaseDetails, read_details
from mountproof.report.html.grid import group_repeats, make_grid, tally
from mountproof.report.html.logs import log_budgets
from mountproof.report.qualification import wording
from mountproof.report.qualification.compare import compare
from mountproof.report.qualification.model import Qualification, read_qualification
from mountproof.report.results import FOLLOW_UPS, WORST_FIRST, Results
from mountproof.report.stored import write_atomically
from mountproof.report.text import printable
from mountproof.scenario.rules import HARM_MEANINGS

NAME = "report.html"
MOST_DETAILED_CASES = 300
"""At most this many cases get a timeline, so that a browser can open the page of a long run.

The cases with the worst verdicts are chosen.
"""


def write_html(folder: Path, results: Results) -> None:
    """Write the page into a results folder. The details are read from the cases' folders inside it."""
    try:
        qualification, error_message = _qualification(folder, results), None
    except BadInput as error:
        qualification, error_message = None, str(error).replace(f"{folder}/", "")
    alike = group_repeats(results.cases)
    cases = [runs[0] for runs in alike.values()]
    log_bytes = log_budgets(sorted(cases, key=lambda case: WORST_FIRST.index(case.verdict))[:MOST_DETAILED_CASES])
    page = (
        _environment()
        .get_template("page.html.j2")
        .generate(
            results=results,
            tally=tally(results.cases),
            grid=make_grid(cases, qualification),
            alike=alike,
            qualification=qualification,
            error_message=error_message,
            # The template reads each case when it gets there, so only one history is in memory at a time.
            read_details=lambda case: (
                read_details(folder, case, log_bytes[case.dir]) if case.dir in log_bytes else CaseDetails()
            ),
            without_details=sum(case.verdict != "skip" and case.dir not in log_bytes for case in cases),
        )
    )
    write_atomically(folder / NAME, page)


def _qualification(folder: Path, results: Results) -> Qualification | None:
    """Work the qualification out again from these results, so that the page agrees with itself after a `recheck`."""
    saved = read_qualification(folder)
    asked = {case.dir for case in (*saved.question.cases, *saved.question.swept)} if saved else set()
    if saved is None or not {case.dir for case in results.cases} <= asked:
        return None
    return compare(saved.question, results)


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, diff=diff, terminal=terminal, harms=HARM_MEANINGS, counted=counted)
    environment.globals.update(follow_ups=FOLLOW_UPS)
    environment.filters["relative"] = lambda path: f"./{quote(path, errors='replace')}"
    environment.tests["web_address"] = lambda url: bool(url) and url.startswith(("https://", "http://"))
    return environment
