"""The page of an audit."""

from collections import defaultdict

from mountproof.history.moment import Moment
from mountproof.report import audit as text
from mountproof.report.html import environment
from mountproof.report.html.changes import changed_tree
from mountproof.report.tree import path_marks
from mountproof.results.audit import Audit

MOST_TREES = 100


def audit_page(audit: Audit, now: Moment) -> str:
    """The clients that have a finding are drawn first."""
    found = defaultdict(list)
    for finding in audit.findings:
        found[finding.node].append(finding)
    nodes = sorted(audit.read, key=lambda node: node not in found)[:MOST_TREES]
    trees = [changed_tree(now, now, node, path_marks(found[node], node)) for node in nodes]
    return environment().get_template("audit.html.j2").render(audit=audit, text=text, trees=trees)
