"""What is past a limit is refused, by the command itself, under caps that the kernel holds it to."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.results.case import case_folder
from mountproof.scenario import document, templates
from tests.histories import scenario

MEMORY = 300 * 2**20
CPU_SECONDS = 30
"""For all of them together. It is there to end a runaway, and is many times what they take."""


def cli(stdin):
    return f"steps:\n  - cli: status\n    stdin: '{stdin}'"


def doubled(seed, levels):
    return f"a0: &a0 {seed}\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels))


PAST_A_LIMIT = {
    "size": ("#" * 2_000_000, "limit of 1,000,000 bytes"),
    "nesting": ("a:\n" + "".join(f"{' ' * n}- \n" for n in range(1000)), "limit of 40"),
    "brackets": ("[" * 900_000, "nest"),
    "aliases": (doubled("x", 35), "limit of 200,000 values"),
    "aliased-text": (doubled("x" * 100_000, 20), "limit of 200,000 values"),
    "aliased-key": (doubled(f"{{? {'x' * 100_000}: 1}}", 12), "limit of 200,000 values"),
    "text": (f"steps: [cli: {'x' * 900_000}]", "limit of 100,000 characters"),
    "list": (f"tags: [{'x,' * 400_000}]", "limit of 10,000 items"),
    "mapping": ("volumes:\n" + "".join(f" v{n}:\n" for n in range(90_000)), "limit of 10,000 keys"),
    "merges": (f"a: &a {{{', '.join(map(str, range(9000)))}}}\n<<: [{'*a,' * 9000}]", "limit of 200,000 values"),
    "servers": ("cluster: {servers: 1000000000000}", "less than or equal to 7"),
    "clients": ("cluster: {clients: 1000000000000}", "less than or equal to 50"),
    "count": ("jobs: {web: {count: 1000000000000}}", "less than or equal to 100"),
    "volumes": ("volumes:\n" + "".join(f" v{n}:\n" for n in range(1001)), "there are 1001, and the limit is 1000"),
    "steps": ("steps:\n" + "- gc: force\n" * 5001, "there are 5001, and the limit is 5000"),
    "jobs": ("jobs:\n" + "".join(f" j{n}:\n" for n in range(1200)), "there are 1200, and the limit is 1000"),
    "endless-file": ("jobs: {web: {file: /dev/zero}}", "this is not a file"),
    "many-files": ("jobs:\n" + "".join(f" j{n}: {{file: big.hcl}}\n" for n in range(1000)), "limit of 1,000,000 char"),
    "pattern": ("steps: [{cli: status, expect: {matches: 'a{99999999999999999999}'}}]", "not a regular expression"),
    "nested-pattern": (f"steps: [{{cli: a, expect: {{matches: {'(' * 5000}{')' * 5000}}}}}]", "not a regular exp"),
    "long-template": (cli("{{ nodes" + ".a" * 40_000 + " }}"), "limit of 500 characters"),
    "huge-text": (cli('{{ "x" * 10000000000 }}'), "only look a value up"),
    "huge-number": (cli("{{ 9 ** (9 ** (9 ** 9)) }}"), "only look a value up"),
    "huge-padding": (cli('{{ "x" | center(10000000000) }}'), "only look a value up"),
    "endless-sum": (cli("{{ range(10000000000) | sum }}"), "only look a value up"),
    "endless-loop": (cli("{% for n in range(10000000000) %}{{ n }}{% endfor %}"), "there is no `n`"),
    "python": (cli("{{ nodes.__class__.__mro__ }}"), "there is no `__class__`"),
}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    folder = tmp_path_factory.mktemp("limits")
    for name, (text, _) in PAST_A_LIMIT.items():
        (folder / f"{name}.yaml").write_text(text)
    (folder / "big.hcl").write_text('job "${id}" {}\n' + "#" * 900_000)
    argv = [sys.executable, "-m", "mountproof", "lint", ".", "/dev/zero"]
    done = subprocess.run(argv, cwd=folder, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2, done.stderr[-2000:]
    return done.stderr.splitlines()


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_it_is_refused_with_the_cause(said, name):
    assert PAST_A_LIMIT[name][1] in "\n".join(line for line in said if line.startswith(f"{name}.yaml:"))


def test_so_is_a_scenario_that_never_ends(said):
    assert "/dev/zero: the file is over the limit of 1,000,000 bytes" in said


def test_templates_cannot_multiply_a_long_value():
    context = {"secret": "x" * 100_000}
    assert len(templates.fill("{{ secret }}" * 10, context)) == templates.MAX_FILLED
    with pytest.raises(ValueError, match="limit of 1,000,000 characters"):
        templates.fill({"a": ["{{ secret }}"] * 11}, context)


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs/reference/safety.md").read_text(encoding="utf-8")
    limits = [value for module in (document, templates) for name, value in vars(module).items() if name[:4] == "MAX_"]
    assert [limit for limit in limits if f"| {limit:,} " not in page] == []


@pytest.mark.parametrize("name", ["..", "../up", "a/..", "/etc", "a/../../up", "a\\\\b", "a\\0", ".", "a\\n"])
@pytest.mark.parametrize(
    "place",
    ["name: NAME", "volumes: {NAME: }", "jobs: {NAME: }", "volumes: {data: }\njobs: {web: {volumes: {NAME: data}}}"],
)
def test_a_name_that_could_leave_its_folder_is_refused(place, name):
    with pytest.raises(BadInput, match=r"example\.yaml:\d: .*must be up to 100"):
        scenario(place.replace("NAME", f'"{name}"'), "steps: [gc: force]")


@pytest.mark.parametrize("name", ["results.json", ".a", "..a", "-", "é" * 100, "語" * 100, "𠀀" * 100, "a b", "$(id)"])
def test_any_other_name_gets_a_folder_of_its_own_in_the_results(tmp_path, name):
    loaded = scenario(f"name: '{name}'\nsteps: [gc: force]")
    (folder := tmp_path / case_folder(loaded.name, "1.9.7")).mkdir(parents=True)
    assert folder.resolve().parent.parent == tmp_path.resolve()
    assert "." not in folder.parent.name
