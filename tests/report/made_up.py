"""Builds results directly, for testing the code that reads only `results.json`."""

import hashlib
from pathlib import Path

from mountproof.history.views import BuildInfo
from mountproof.qualify.answer import answer
from mountproof.qualify.model import Binary, Decisions, PlannedCase, Question, Waiver
from mountproof.report.qualification.text import details, summary
from mountproof.results.case import Bug, CaseResult, SavedFinding
from mountproof.results.run import Results

OLD, NEW = "1.7.7", "1.9.7"


def sha(version):
    return hashlib.sha256(version.encode()).hexdigest()


def bug(name):
    url = f"https://github.com/hashicorp/nomad/issues/{name}" if name.isdecimal() else None
    return Bug(id=name, url=url, description=f"The symptom of {name}.")


def found(explained_by=None, rule="mounts/leaked", subject="default/data", **fields):
    check, rule = rule.split("/")
    return SavedFinding(
        check=check, rule=rule, subject=subject, step=1, explained_by=explained_by, message=f"it is {rule}", **fields
    )


def case(versions, *findings, scenario="example", order=None, verdict=None, not_seen=(), **fields):
    """`versions` is one, or a pair. A finding may be given as the ID of the bug that explains it."""
    versions = (versions,) if isinstance(versions, str) else versions
    findings = tuple(found(each) if isinstance(each, str) else each for each in findings)
    bugs = dict.fromkeys(each.explained_by for each in findings)
    natural = "fail" if None in bugs else "unexpected-pass" if not_seen else "known-bug" if bugs else "pass"
    defaults = {
        "reason": "the reason" if verdict in ("skip", "error", "unsupported") else None,
        "builds": [BuildInfo(role="both", version=each, sha256=sha(each), source="conda-forge") for each in versions],
        "known_bugs": [bug(each) for each in bugs if each],
        "dir": f"{scenario}/{'-to-'.join(versions)}" + (f"-{order}" if order else ""),
        "label": " → ".join(versions),
        "seconds": 10,
    }
    return CaseResult(
        scenario=scenario,
        order=order,
        versions=versions,
        verdict=verdict or natural,
        findings=findings,
        not_seen=[bug(each) for each in not_seen],
        **defaults | fields,
    )


def qualify(*cases, origins=(OLD,), lost=(), sometimes=(), left_out=(), own=(), accept=(), **asked):
    """`lost` cases were to run, and have no result. `sometimes` pairs a case with an entry that may show in it.

    `left_out` cases found no time, `own` names the user's scenarios, and `asked` has further keys of the question.
    """
    new, *old = (Binary(label=v, version=v, sha256=sha(v), source="conda-forge", spec=v) for v in (NEW, *origins))
    planned = [
        PlannedCase(
            dir=each.dir,
            scenario=each.scenario,
            builds=tuple(dict.fromkeys(each.versions)),
            order=each.order,
            own=each.scenario in own,
            sometimes=[bug(name) for where, name in sometimes if where is each],
        )
        for each in (*cases, *lost, *left_out)
    ]
    decisions = Decisions(waivers=[Waiver(id=each) for each in accept])
    question = Question(candidate=new, origins=old, cases=planned, decisions=decisions, **asked)
    return answer(question, Results(cases=cases, left_out=[each.dir for each in left_out]))


def in_full(qualification):
    """All that `--verbose` says of it, on one line."""
    return " ".join(" ".join([*details(qualification, Path("out")), *summary(qualification, Path("out"))]).split())
