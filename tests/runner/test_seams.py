"""The runner reaches Nomad through the typed client, and the storage through one interface."""

import re
from pathlib import Path

import pytest

from mountproof import runner

RUNNER = Path(runner.__file__).parent


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        (r"/v1/", ()),
        # Redaction has to know how JSON spells a secret.
        (r"\bimport json\b|\bfrom json\b|\bfrom_json\b", ("secrets", "redactor")),
        (r"\.(json_of|get_json|get_all)\(|\bjob\.spec\b|\[\"[A-Z][a-z]\w*\"\]", ()),
        (r"plugin\.(command|is_own)|ProxiedCsiDriver|FakePlugin", ("storage/",)),
    ],
    ids=["api-path", "json", "raw-answer", "kind-of-storage"],
)
def test_the_runner_does_not_go_round_its_interfaces(pattern, allowed):
    sources = {path.relative_to(RUNNER).as_posix(): path.read_text() for path in RUNNER.rglob("*.py")}
    assert "actions/jobs.py" in sources
    assert [name for name, text in sources.items() if re.search(pattern, text) and not name.startswith(allowed)] == []
