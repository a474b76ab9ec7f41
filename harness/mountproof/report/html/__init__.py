"""Writes `report.html`, which is one page that fetches nothing."""

import base64
import hashlib
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from mountproof.plural import counted
from mountproof.qualify.model import Qualification
from mountproof.report import sweep_summary, terminal
from mountproof.report.html.grid import bugs_of, group_repeats, harms_of, make_grid, search_text, tally
from mountproof.report.html.logs import POLLING
from mountproof.report.html.panels import Panels
from mountproof.report.html.step_calls import clock
from mountproof.report.qualification import wording
from mountproof.report.qualification.document import cited
from mountproof.report.qualification.outline import outline
from mountproof.report.qualification.text import brief_of
from mountproof.report.text import CODE, printable
from mountproof.results.case import FOLLOW_UPS, SCENARIO_FILE, CaseResult
from mountproof.results.folder import PAGE
from mountproof.results.run import Results
from mountproof.results.stored import write_atomically
from mountproof.scenario.rules import HARM_MEANINGS


def write_html(folder: Path, results: Results, qualification: Qualification | None = None) -> None:
    """Write the page into a results folder. The details are read from the cases' folders inside it."""
    brief, evidence = (brief_of(qualification), outline(qualification)) if qualification else (None, [])
    linked = cited(evidence) | {
        each.case for group in (brief.groups if brief else ()) for each in group.points if each.case
    }
    alike = group_repeats(results.cases)
    cases = [runs[0] for runs in alike.values()]
    script = (Path(__file__).parent / "templates/page.js").read_text(encoding="utf-8")
    page = (
        environment()
        .get_template("page.html.j2")
        .generate(
            results=results,
            tally=tally(results.cases),
            points=[case for case in cases if case.point],
            grid=make_grid([case for case in cases if not case.point], qualification),
            alike=alike,
            folders={case.dir for case in results.cases},
            qualification=qualification,
            brief=brief,
            evidence=evidence,
            panels=Panels(folder, cases, linked),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    write_atomically(folder / PAGE, page)


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str and not value.isprintable() else value


def _prose(text: str) -> Markup:
    """Set what stands in backticks as code."""
    return Markup(CODE.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _anchor(folder: str, step: int | None = None) -> str:
    """A link names the case by its folder, so it stays right when the page is written again."""
    return quote(folder, safe="/@+", errors="replace") + ("" if step is None else f":step-{step}")


def _command(case: CaseResult) -> str:
    """Return the command that repeats a case from the results folder. Only `run` knows its cases' flags."""
    return shlex.join(["mountproof", "run", f"./{case.dir}/{SCENARIO_FILE}", *case.flags]) if case.flags else case.again


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(wording=wording, terminal=terminal, harms=HARM_MEANINGS, counted=counted)
    made.globals.update(follow_ups=FOLLOW_UPS, sweep_summary=sweep_summary, polling=POLLING.decode())
    made.filters.update(prose=_prose, anchor=_anchor, command=_command, clock=clock)
    made.filters.update(bugs_of=bugs_of, harms_of=harms_of, search_text=search_text)
    made.filters["relative"] = lambda path: f"./{quote(path, errors='replace')}"
    made.tests["web_address"] = lambda url: bool(url) and url.startswith(("https://", "http://"))
    return made
