"""The agent that parses many jobs gives what the command line gives for each."""

from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.releases import Releases
from mountproof.site.parser import Parser
from mountproof.site.parsing_agent import parsing_agent

pytestmark = pytest.mark.downloads
FILES = sorted(Path(__file__).parent.parent.rglob("*.nomad.hcl"))


def test_a_job_is_the_same_and_whatever_else_is_left_to_the_command_line():
    binary = Releases().resolve("1.11.3").path
    parser, same = Parser(binary, lambda: binary, {}, []), 0
    with parsing_agent(binary) as parse:
        for path in FILES:
            try:
                expected = parser.hcl_job(path, path.read_text())
            except BadInput:
                expected = None
            job = parse(path.read_text())
            assert job in (expected, None), path
            same += job is not None
        assert parse('job "a" { meta { key = file("/etc/hostname") } }') is None
    assert same > 30


def test_a_binary_that_does_not_start_leaves_every_job_to_the_command_line():
    with parsing_agent(Path("/bin/false")) as parse:
        assert parse('job "a" {}') is None
