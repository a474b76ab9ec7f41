"""Puts the verdict of a qualification, and what it rests on, into words."""

from mountproof.plan.site_files import LocalKind
from mountproof.plural import counted
from mountproof.qualify.model import Binary, Qualification
from mountproof.report.qualification.entries import listed
from mountproof.scenario.vocabulary import Method

PLUGIN = "The CSI plugin was mountproof's fake one, so this tells of Nomad and not of your storage driver."
WAYS: dict[Method, str] = {"in-place": "in place", "drain": "by drain"}
_COSTS: dict[LocalKind, str] = {
    "host volume": "strands {} on a host volume",
    "bind mount": "takes {} away from a bind mount",
    "sticky disk": "loses the sticky disk of {}",
}


def decision(qualification: Qualification) -> str:
    if qualification.go_if:
        return "GO IF YOU DRAIN" if qualification.go_if == "drain" else "GO IF YOU UPGRADE IN PLACE"
    return {0: "GO", 1: "DON'T GO"}.get(qualification.exit_status, "DON'T GO YET")


def drain_costs(qualification: Qualification, most: int) -> str:
    site = qualification.question.site
    if site is None or site.local_data is None:
        return "A drain strands a job on a host volume or a bind mount, and loses a sticky disk; `import` finds yours."
    jobs = {kind: listed((each.job for each in site.local_data if each.kind == kind), most) for kind in _COSTS}
    costs = [words.format(jobs[kind]) for kind, words in _COSTS.items() if jobs[kind]]
    return f"The drain {', and '.join(costs)}." if costs else ""


def title(qualification: Qualification) -> str:
    question = qualification.question
    return f"{question.candidate.label} from {', '.join(origin.label for origin in question.origins)}"


def grounds(qualification: Qualification) -> str:
    """Give the reasons for the verdict."""
    reasons = [reason.text for reason in qualification.reasons]
    excused = (
        (sum(bool(item.waived_by) for item in qualification.items), "waived"),
        (sum(item.is_tolerated for item in qualification.items), "milder than --block-on"),
    )
    decided = [f"{counted(number, 'finding')} {how}" for number, how in excused if number]
    if qualification.go_if:
        return f"{', '.join(reasons)}, until you choose --upgrade {qualification.go_if}"
    if qualification.question.site and not reasons and not decided:
        return "your site is no worse off"
    return ", ".join([*(reasons or ["nothing blocks"] * bool(decided)), *decided]) or (
        "no new failure, and no known bug brought"
    )


def scope(qualification: Qualification) -> str:
    """Say how many scenarios and cases the qualification rests on."""
    question = qualification.question
    unsupported = sum(gap.verdict == "unsupported" for gap in qualification.gaps)
    skipped = sum(gap.verdict == "skip" for gap in qualification.gaps)
    cases = (*question.cases, *question.alternatives)
    parts = [counted(len({case.base for case in cases}), "scenario"), counted(len(cases), "case")]
    if question.swept:
        parts.append(f"{len(question.swept)} more in sweeps")
    if skipped:
        parts.append(f"{skipped} skipped")
    if unsupported:
        parts.append(f"{unsupported} unsupported here")
    if cut := sum(gap.verdict == "left-out" for gap in qualification.gaps):
        parts.append(f"{cut} left out by --budget")
    if question.not_chosen:
        parts.append(f"{len(question.not_chosen)} scenarios not chosen")
    if qualification.shard:
        parts.append(f"of which this is shard {qualification.shard}")
    if question.untried:
        parts.append(f"not tried from {' or '.join(question.untried)}")
    if question.profile:
        parts.append(f"profile {question.profile}")
    return ", ".join(parts)


def plugin(qualification: Qualification) -> str:
    plugins = qualification.question.plugins
    if not any(plugins):
        return PLUGIN if plugins else "No case needed a CSI plugin."
    names = [f"`{command}`" if command else "mountproof's fake one" for command in plugins]
    if len(names) == 1:
        return f"The CSI plugin was {names[0]}."
    return f"The CSI plugin was {' or '.join(names)}, as each scenario says."


def provenance(binary: Binary) -> str:
    return f"the file {binary.spec}" if binary.source == "path" else binary.source


def verdict(qualification: Qualification) -> str:
    return f"{qualification.verdict}  {title(qualification)}: {grounds(qualification)} ({scope(qualification)})"
