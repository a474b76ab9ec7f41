"""Writes `junit.xml`, with one test for each case. The outcomes are the same as those of the pytest plugin."""

from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from mountproof.qualify.model import Qualification
from mountproof.report.qualification import wording
from mountproof.report.terminal import NO_RESULT, describe_variation, saved_details, short_reason
from mountproof.report.text import printable
from mountproof.results.case import CaseResult
from mountproof.results.folder import JUNIT
from mountproof.results.run import Results

_OUTCOMES = {"fail": "failure", "error": "error", "skip": "skipped", "unsupported": "skipped", "known-bug": "skipped"}


def write_junit(
    folder: Path, results: Results, fail_on: Collection[str] = (), qualification: Qualification | None = None
) -> None:
    """Of a qualification's cases, only those that its verdict rests on are failures or errors."""
    root = Element("testsuites", name="mountproof")
    suite = SubElement(root, "testsuite", name="mountproof")
    cited = None if qualification is None else {case for reason in qualification.reasons for case in reason.cases}
    if qualification:
        _add_qualification(suite, qualification)
    for case in results.cases:
        outcome = "failure" if case.failing_flag(fail_on) else _OUTCOMES.get(case.verdict)
        _add_case(suite, folder, case, outcome if cited is None or case.dir in cited else outcome and "skipped")
    for each in results.varying:
        test = _add(suite, "testcase", classname=each.scenario, name=f"{Path(each.case).name}@all", time="0")
        if each.cause == "flaky":
            _add(test, "failure", type="varies", message=describe_variation(each))
        else:
            _add(test, "system-out").text = describe_variation(each)
    for missing in results.missing:
        scenario, _, name = missing.partition("/")
        outcome = "error" if cited is None or missing in cited else "skipped"
        _add(_add(suite, "testcase", classname=scenario, name=name, time="0"), outcome, message=NO_RESULT)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {key: str(len(suite.findall(path))) for key, path in counts.items()}
        element.set("time", f"{sum(case.seconds for case in results.cases):.1f}")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(folder / JUNIT, encoding="utf-8", xml_declaration=True)


def _add_qualification(suite: Element, qualification: Qualification) -> None:
    name = wording.title(qualification) + (f", shard {qualification.shard}" if qualification.shard else "")
    test = _add(suite, "testcase", classname="qualification", name=name, time="0")
    _add(_add(test, "properties"), "property", name="verdict", value=qualification.verdict)
    if qualification.reasons:
        outcome = "failure" if qualification.verdict == "NOT QUALIFIED" else "error"
        lines = [line for each in qualification.reasons for line in (each.text, *(f"  {case}" for case in each.cases))]
        element = _add(test, outcome, type=qualification.verdict, message=wording.verdict(qualification))
        element.text = printable("\n".join(lines))


def _add_case(suite: Element, folder: Path, case: CaseResult, outcome: str | None) -> None:
    # The test is named after the folder, since two builds can share a label and CI servers merge equal names.
    test = _add(suite, "testcase", classname=case.scenario, name=Path(case.dir).name, time=f"{case.seconds:.1f}")
    _add(_add(test, "properties"), "property", name="verdict", value=case.verdict)
    details = printable(saved_details(folder, case))
    if outcome:
        _add(
            test, outcome, type=case.verdict, message=short_reason(case) or "; ".join(case.gaps) or case.verdict
        ).text = details
    elif details:
        _add(test, "system-out").text = details


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """Add a child element. Control characters are spelt out, because XML can't hold most of them even when escaped."""
    return SubElement(parent, tag, {key: printable(value) for key, value in attributes.items()})
